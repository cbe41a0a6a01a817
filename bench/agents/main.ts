// The figures of docs/agents.md. The server's peak memory is read from /proc, so it needs Linux.
import { readFile } from 'node:fs/promises';
import { setTimeout } from 'node:timers/promises';
import type { Provider } from 'toolpack-runtime';
import { createAgentX, inFolder, median, modelServer, newAgent, startNode, timed } from './support.js';

const AGENTS = 1000;
const DELTAS = Array.from({ length: 200 }, (_, index) => `word${index} `);
const DELTA_MS = 50;

async function manyAgents(folder: string): Promise<void> {
  let [open, release] = [0, (): void => {}];
  const allOpen = new Promise<void>((resolve) => {
    release = resolve;
  });
  const model = await modelServer(async (say) => {
    if (++open === AGENTS) release();
    await allOpen;
    for (const delta of DELTAS) say(await setTimeout(DELTA_MS, delta));
  });
  const server = await startNode('serve', folder, { providers: { model: model.provider } });
  const totals = { events: 0, gaps: 0, wrongTexts: 0 };

  async function converse(): Promise<void> {
    const agentx = await createAgentX({ serverUrl: server.serverUrl });
    const agentId = await newAgent(agentx);
    let [text, last] = ['', 0];
    agentx.onAny((event) => {
      totals.events++;
      if (last > 0 && event.seq !== last + 1) totals.gaps++;
      last = event.seq;
      if (event.type === 'text_delta') text += event.data.text;
    });
    await agentx.sessions.send(agentId, 'Speak');
    if (text !== DELTAS.join('')) totals.wrongTexts++;
    await agentx.dispose();
  }
  const done = Promise.all(Array.from({ length: AGENTS }, converse));
  await Promise.race([allOpen, done]);
  const ms = await timed(() => done);
  const peak = Number(/VmHWM:\s*(\d+)/.exec(await readFile(`/proc/${server.child.pid}/status`, 'utf8'))?.[1]) / 1024;
  await server.stop();
  model.close();
  console.log(`${AGENTS} agents streaming at once:`, { ...totals, seconds: ms / 1000, serverPeakMB: Math.round(peak) });
}

async function longSession(folder: string): Promise<void> {
  const instant: Provider = {
    name: 'instant',
    defaultModel: () => 'instant',
    async stream(_request, reply) {
      reply.text('A reply of ordinary length. '.repeat(8));
      return { finishReason: 'stop' };
    },
  };
  const agentx = await createAgentX({ cwd: folder, dataPath: 'agents.db', plugins: [instant] });
  const turn = (agentId: string): Promise<unknown> => agentx.sessions.send(agentId, 'A question of ordinary length?');
  const grown = async (messages: number): Promise<string> => {
    const agentId = await newAgent(agentx);
    for (let count = 0; count < messages; count += 2) await turn(agentId);
    return agentId;
  };
  const long = await grown(10_000);
  const times: Record<'short' | 'long', number[]> = { short: [], long: [] };
  for (let round = 0; round < 20; round++) {
    const short = await grown(90);
    for (let sample = 0; sample < 10; sample++) {
      times.short.push(await timed(() => turn(short)));
      times.long.push(await timed(() => turn(long)));
    }
  }
  await agentx.dispose();
  const [at100, at10000] = [median(times.short), median(times.long)];
  console.log('A whole turn, in ms, by messages in the session:', { at100, at10000, ratio: at10000 / at100 });
}

await inFolder(longSession);
await inFolder(manyAgents);
