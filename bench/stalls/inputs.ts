import { once } from 'node:events';
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import Sqlite from 'better-sqlite3';
import type { AgentX } from 'toolpack-runtime/agents';
import { WebSocket } from 'ws';
import { newAgent, timed } from '../agents/support.js';

export interface Scene {
  readonly agentx: AgentX;
  readonly serverUrl: string;
  readonly siteUrl: string;
  readonly store: string;
  readonly workspace: string;
}

/** Prepares an input, and returns the way to give it. That resolves to how the server answered. */
type Input = (scene: Scene) => Promise<() => Promise<string>>;

export const TOKEN = 'a-token-for-the-benchmark';
export const FLOODING_SERVER = `for (let i = 0; i < 300; i++) fs.writeSync(1, '{ no JSON\\n'.repeat(1000))`;

/** The benchmark's model makes the call that a message spells out, `times` over. */
function calling(name: string, args: (scene: Scene) => object | Promise<object>, times = 1): Input {
  return async (scene) => {
    const { agentx } = scene;
    const [agentId, message] = [await newAgent(agentx), JSON.stringify({ name, args: await args(scene), times })];
    return async () => {
      await agentx.sessions.send(agentId, message);
      const result = (await agentx.sessions.getMessages(agentId)).find((message) => message.role === 'tool');
      return String(result?.toolResult.output.value);
    };
  };
}

async function exchange(url: string, frame: string, token?: string): Promise<string> {
  const socket = new WebSocket(url, { headers: token ? { authorization: `Bearer ${token}` } : {} });
  await once(socket, 'open');
  socket.send(frame);
  const [answer] = await Promise.race([once(socket, 'message'), once(socket, 'close')]);
  socket.terminate();
  return typeof answer === 'number' ? `Closed with ${answer}` : `${answer.length} bytes: ${answer.subarray(0, 200)}`;
}

/** Images whose logs are `turns` copies of one real turn, with a message of `chars` characters. */
async function conversations({ agentx, store }: Scene, count: number, turns: number, chars: number): Promise<string[]> {
  await agentx.sessions.send(await newAgent(agentx), 'x'.repeat(chars));
  const database = new Sqlite(store);
  const model = database.prepare(
    'SELECT body FROM records WHERE image = (SELECT max(number) FROM images) ORDER BY seq',
  );
  const records = model.pluck().all() as string[];
  const insert = database.prepare('INSERT INTO records SELECT number, ?, ? FROM images WHERE id = ?');
  const imageIds: string[] = [];
  while (imageIds.length < count) {
    const { imageId } = (await agentx.images.create({ containerId: 'bench' })).record;
    const log = Array.from({ length: turns }, (_, turn) =>
      records.map((body) => body.replaceAll('"msg_', `"msg_${turn}_`)),
    );
    database.transaction(() => log.flat().map((body, index) => insert.run(index + 1, body, imageId))).immediate();
    imageIds.push(imageId);
  }
  database.close();
  return imageIds;
}

/** Writes `count` files into a folder of the workspace. */
async function fill(folder: string, count: number, textOf: (index: number) => string): Promise<void> {
  await mkdir(folder, { recursive: true });
  for (let index = 0; index < count; index++) await writeFile(join(folder, `${index}.ts`), textOf(index));
}

const NESTED = '['.repeat(8e6) + ']'.repeat(8e6);

export const INPUTS: Readonly<Record<string, Input>> = {
  'Nothing but the 50 agents': async () => () => sleep(5000, ''),
  'A 16 MB frame of nested arrays, with no token':
    async ({ serverUrl }) =>
    () =>
      exchange(serverUrl, NESTED),
  'The same with a token':
    async ({ serverUrl }) =>
    () =>
      exchange(serverUrl, NESTED, TOKEN),
  async 'A batch of 1,000 reads of 2,000 messages'(scene) {
    const [imageId] = await conversations(scene, 1, 1000, 200);
    const batch = Array.from({ length: 1000 }, (_, id) => ({ id, method: 'image.messages', params: { imageId } }));
    return () => exchange(scene.serverUrl, JSON.stringify(batch), TOKEN);
  },
  "Another program holds SQLite's write lock for 3 s":
    async ({ agentx, store }) =>
    async () => {
      const database = new Sqlite(store).exec('BEGIN IMMEDIATE');
      await Promise.all([newAgent(agentx), sleep(3000).then(() => database.close())]);
      return 'Written afterwards';
    },
  'web.fetch of a 5 MB page': calling('web.fetch', ({ siteUrl }) => ({ url: siteUrl })),
  'web.scrape of it': calling('web.scrape', ({ siteUrl }) => ({ url: siteUrl, selector: 'p' })),
  'A glob that backtracks': calling('fs.glob', async ({ workspace }) => {
    await mkdir(join(workspace, 'a'.repeat(200)));
    return { pattern: '*a*a*a*a*a*a*b', onlyFiles: false };
  }),
  'A glob with "ignore" over 20,000 files': calling('fs.glob', async ({ workspace }) => {
    await fill(join(workspace, 'many'), 20_000, () => '');
    return { pattern: 'many/*', ignore: ['**/node_modules/**'] };
  }),
  'A schema pattern that backtracks': calling('word', () => ({ word: `${'a'.repeat(60)}b` })),
  'A patch of 500 hunks whose last does not fit': calling('diff.apply', async ({ workspace }) => {
    await writeFile(
      join(workspace, 'long.txt'),
      Array.from({ length: 50_000 }, (_, line) => `line ${line + 1}\n`).join(''),
    );
    const lines = Array.from({ length: 500 }, (_, hunk) => hunk * 100 + 1);
    const hunks = lines.map((line) => `@@ -${line} +${line} @@\n-line ${line === 49_901 ? 'none' : line}\n+new\n`);
    return { path: 'long.txt', patch: hunks.join('') };
  }),
  'A 50 MB JSON result': calling('rows', () => ({})),
  async 'An MCP server that floods stdout'({ agentx }) {
    const { record } = await agentx.images.create({ containerId: 'bench', mcpServers: { flood: {} } });
    const { agentId } = await agentx.agents.create({ imageId: record.imageId });
    return () => agentx.sessions.send(agentId, 'Hello').then(() => 'Answered');
  },
  async "A rename in 2,000 files, beside another's outline"(scene) {
    const folder = join(scene.workspace, 'project');
    const user = `import { total } from './0';\n${'console.log([1, 2].map(total));\n'.repeat(20)}`;
    await fill(folder, 2000, (index) => (index ? user : 'export function total(n: number) { return n; }'));
    await writeFile(join(folder, 'tsconfig.json'), '{}');
    const rename = await calling('coding.refactor_rename', () => ({
      symbol: 'total',
      newName: 'sum',
      path: 'project',
    }))(scene);
    const outline = await calling('coding.get_outline', () => ({ file: 'project/0.ts' }))(scene);
    return async () => {
      const [renameMs, outlineMs] = await Promise.all([timed(rename), sleep(2000).then(() => timed(outline))]);
      return `The rename took ${renameMs.toFixed(0)} ms, and the outline ${outlineMs.toFixed(0)} ms`;
    };
  },
  async 'A stream of only keep-alive comments'({ agentx }) {
    const agentId = await newAgent(agentx);
    return () => agentx.sessions.send(agentId, 'keep alive').then(() => 'Answered');
  },
  '10,000 calls in one reply': calling('word', () => ({ word: 'a' }), 10_000),
  async 'Reading 2,000 conversations of 230 kB'(scene) {
    const imageIds = await conversations(scene, 2000, 1, 230_000);
    return async () => {
      let answer = '';
      for (const imageId of imageIds) {
        answer = await exchange(
          scene.serverUrl,
          JSON.stringify({ id: 1, method: 'image.messages', params: { imageId } }),
          TOKEN,
        );
      }
      return answer;
    };
  },
};
