// Reloading under load, and start-up by number of plugins, on the built package: npm run bench:reload
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import type { Provider } from 'toolpack-runtime';

const { Toolpack }: typeof import('toolpack-runtime') = await import(new URL('../dist/index.js', import.meta.url).href);
const [RELOADS, RUNS] = [1000, 50];

type Row = [what: string, measured: string | number, target: string];

const cwd = await mkdtemp(join(tmpdir(), 'toolpack-bench-'));
const quantile = (values: number[], share: number): number =>
  Number(values.toSorted((a, b) => a - b)[Math.floor((values.length - 1) * share)]?.toFixed(1));
const source = (name: string, head: string, result: string): string => `${head}
export default { manifest: { name: '${name}', version: '1.0.0', apiVersion: 1 }, setup(ctx: any) {
  ctx.tap('toolGuard', () => undefined);
  ctx.add('tools', { name: '${name}', description: '', parameters: { type: 'object' }, execute: () => ${result} });
} };`;

/** Only a collection of last resort empties V8's cache of compiled scripts at once. */
async function heapMb(flavor: 'regular' | 'last-resort'): Promise<number> {
  for (let pass = 0; pass < 3; pass++) {
    // Node 20 makes only a minor collection when it is given these options.
    globalThis.gc?.();
    globalThis.gc?.({ type: 'major', execution: 'sync', flavor });
    await setTimeout(50);
  }
  return process.memoryUsage().heapUsed / 2 ** 20;
}

/** Takes 20 ms to ask for a call, three times a run. */
const model: Provider = {
  name: 'model',
  defaultModel: () => 'model',
  async stream({ entries }, reply) {
    await setTimeout(20);
    if (entries.length < 7) reply.toolCall('hot');
    return { finishReason: 'stop' };
  },
};

async function reloadUnderLoad(): Promise<Row[]> {
  const setVersion = (version: number): Promise<void> =>
    writeFile(join(cwd, 'dep.ts'), `export const version: number = ${version};`);
  await setVersion(0);
  await writeFile(join(cwd, 'hot.ts'), source('hot', "import { version } from './dep.js';", 'version'));
  const sdk = await Toolpack.init({ cwd, env: {}, plugins: [model, './hot.ts'] });
  const counts = { calls: 0, failedCalls: 0, pausedCalls: 0, callsDuringReloads: 0, mixedRuns: 0 };
  let [running, reloading] = [true, false];

  // A call that waits for nothing ends in the turn of the event loop in which the model asked for it.
  const unfinished = new Set<string>();
  sdk.on('event', (event) => {
    if (event.type === 'tool_call_start') {
      unfinished.add(event.id);
      if (reloading) counts.callsDuringReloads++;
      setImmediate(() => unfinished.delete(event.id) && counts.pausedCalls++);
    } else if (event.type === 'tool_end') unfinished.delete(event.result.id);
  });
  await sdk.generate('Warm up');
  counts.pausedCalls = 0;
  const before = await heapMb('last-resort');

  const runners = Array.from({ length: RUNS }, async () => {
    while (running) {
      const { tool_calls: calls = [] } = await sdk.generate('Go');
      counts.calls += calls.length;
      counts.failedCalls += calls.filter((call) => call.isError).length;
      if (new Set(calls.map((call) => call.result)).size !== 1) counts.mixedRuns++;
    }
  });
  const times: number[] = [];
  for (let version = 1; version <= RELOADS; version++) {
    await setVersion(version);
    const start = performance.now();
    reloading = true;
    await sdk.plugins.reload('hot');
    reloading = false;
    times.push(performance.now() - start);
  }
  running = false;
  await Promise.all(runners);
  if ((await sdk.callTool('hot')).content !== String(RELOADS)) throw new Error('The last reload did not take effect.');
  const growth = [(await heapMb('regular')) - before, (await heapMb('last-resort')) - before];
  const [withCache, withoutCache] = growth.map((size) => `${size.toFixed(1)} MB`) as [string, string];
  await sdk.disconnect();
  return [
    ['Tool calls, and those that began during a reload', `${counts.calls}, ${counts.callsDuringReloads}`, ''],
    ['Failed calls', counts.failedCalls, '0'],
    ['Paused calls', counts.pausedCalls, '0'],
    ['Runs that saw two versions', counts.mixedRuns, '0'],
    ['Heap growth', withCache, 'under 10 MB'],
    ['Heap growth after a collection of last resort', withoutCache, ''],
    ['A reload, median', `${quantile(times, 0.5)} ms`, 'under 20 ms'],
    ['A reload, 99th percentile', `${quantile(times, 0.99)} ms`, ''],
  ];
}

async function startUpMs(count: number): Promise<number> {
  const plugins = Array.from({ length: count }, (_, index) => `./p${index}.ts`);
  for (const [index, file] of plugins.entries()) await writeFile(join(cwd, file), source(`p${index}`, '', '1'));
  const times: number[] = [];
  for (let attempt = 0; attempt < 5; attempt++) {
    const start = performance.now();
    const sdk = await Toolpack.init({ cwd, env: {}, plugins });
    times.push(performance.now() - start);
    await sdk.disconnect();
  }
  return quantile(times, 0.5);
}

const rows = await reloadUnderLoad();
const [few, many] = [await startUpMs(50), await startUpMs(500)];
await rm(cwd, { recursive: true });
rows.push(
  ['Starting with 50 and with 500 plugin files', `${few} ms, ${many} ms`, ''],
  ['500 against 50', (many / few).toFixed(1), 'at most 12'],
);
console.log(`Node ${process.versions.node}\n`);
for (const row of [[`${RELOADS} reloads under ${RUNS} runs`, 'Measured', 'Target'], ['-', '-:', '-:'], ...rows]) {
  console.log(`| ${row.join(' | ')} |`);
}
