// What the sandbox and isolation cost, on the built package: npm run bench:sandbox
import { execFileSync } from 'node:child_process';
import { writeFile } from 'node:fs/promises';
import { loadavg } from 'node:os';
import { join } from 'node:path';
import type { ToolpackInitConfig } from 'toolpack-runtime';
import { inFolder, median, timed } from './agents/support.js';

const { Toolpack }: typeof import('toolpack-runtime') = await import(new URL('../dist/index.js', import.meta.url).href);
type Sdk = Awaited<ReturnType<typeof Toolpack.init>>;

const PACK = `export default { name: 'echo', description: '', parameters: { type: 'object' }, execute: (args) => args };`;

async function call(sdk: Sdk, name: string, args: object, session?: string): Promise<void> {
  const { isError, content } = await sdk.callTool(name, args, { session });
  if (isError) throw new Error(content);
}

/** The median time of `work` in each runtime. They take turns, so that a change in the machine's load meets both. */
async function compare(
  pair: readonly Sdk[],
  rounds: number,
  work: (sdk: Sdk, round: number) => Promise<unknown>,
): Promise<number[]> {
  const times = pair.map((): number[] => []);
  for (let round = 0; round < rounds; round++) {
    for (const [index, sdk] of pair.entries()) times[index]?.push(await timed(() => work(sdk, round)));
  }
  return times.map(median);
}

await inFolder(async (cwd) => {
  execFileSync('git', ['init', '--quiet'], { cwd });
  await writeFile(join(cwd, 'pack.ts'), PACK);
  const start = (config: ToolpackInitConfig): Promise<Sdk> =>
    Toolpack.init({ cwd, env: { PATH: process.env.PATH, HOME: cwd }, ...config });
  const shells = await Promise.all([false, true].map((sandbox) => start({ tools: true, security: { sandbox } })));
  const packs = await Promise.all([false, true].map((isolate) => start({ plugins: [{ use: './pack.ts', isolate }] })));
  const command = { command: 'true' };

  const rows = {
    'A command': await compare(shells, 100, (sdk) => call(sdk, 'exec.run', command)),
    "A session's first command": await compare(shells, 30, (sdk, round) => call(sdk, 'exec.run', command, `s${round}`)),
    'A warm call of a pack': await compare(packs, 5000, (sdk) => call(sdk, 'echo', { word: 'Hello' })),
    'A reload of a pack': await compare(packs, 30, (sdk) => sdk.plugins.reload('echo-tool')),
  };
  await Promise.all([...shells, ...packs].map((sdk) => sdk.disconnect()));

  console.log(`Node ${process.versions.node}, load ${loadavg()[0]?.toFixed(1)}\n`);
  console.log('| Median | Unconfined | Confined | Added |\n|-|-:|-:|-:|');
  for (const [what, [free = 0, confined = 0]] of Object.entries(rows)) {
    const cells = [free, confined, confined - free].map((ms) => `${ms.toFixed(ms < 1 ? 2 : 0)} ms`);
    console.log(`| ${what} | ${cells.join(' | ')} |`);
  }
});
