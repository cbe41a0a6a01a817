// Costs of this runtime that have no counterpart among the peers: node --expose-gc probe.js PROBE URL
import { setTimeout } from 'node:timers/promises';
import { conversing, start } from './contenders/toolpack.js';
import { type Setup, toolsThatCall } from './job.js';
import { type Figures, median } from './statistics.js';
import { cpuMs, perform, WORKLOADS } from './workloads.js';

const [name, url] = process.argv.slice(2) as [ProbeName, string];
const setup: Setup = { api: 'chat', url, tools: toolsThatCall(() => {}) };

async function cpuOf(work: () => Promise<unknown>): Promise<number> {
  const before = cpuMs();
  await work();
  return cpuMs() - before;
}

async function heapMb(): Promise<number> {
  // Finalizers run between collections, and free more.
  for (let pass = 0; pass < 3; pass++) await setTimeout(20, globalThis.gc?.());
  return process.memoryUsage().heapUsed / 2 ** 20;
}

const PROBES = {
  withoutPacks: async () => ({ cpuMs: await cpuOf(() => start({ ...setup, tools: [] })) }),
  withPacks: async () => ({ cpuMs: await cpuOf(() => start({ ...setup, tools: [] }, { tools: true })) }),

  async firstCalls() {
    const sdk = await start(setup);
    const callEach = async (): Promise<number[]> => {
      const times: number[] = [];
      for (const tool of setup.tools) {
        const before = cpuMs();
        const { isError, content } = await sdk.callTool(tool.name, { text: 'lamp', page: 1 });
        times.push(cpuMs() - before);
        if (isError) throw new Error(content);
      }
      return times;
    };
    const [first = 0, ...others] = await callEach();
    return { first, others: median(others), again: median(await callEach()) };
  },

  async memory() {
    const converse = conversing(await start(setup));
    const heapAfter = async (runs: number): Promise<number> => {
      const batch = { ...WORKLOADS.fanout, rounds: 1, conversations: 20 };
      for (let done = 0; done < runs; done += batch.conversations) await perform(converse, batch);
      return heapMb();
    };
    return { after1000: await heapAfter(1000), after5000: await heapAfter(4000), after10000: await heapAfter(5000) };
  },
} satisfies Record<string, () => Promise<Figures>>;
export type ProbeName = keyof typeof PROBES;

process.stdout.write(JSON.stringify(await PROBES[name]()), () => process.exit());
