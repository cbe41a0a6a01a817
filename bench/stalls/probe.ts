// Loaded into the server under test: tools that give the benchmark's inputs, and the longest stall since it last asked.
import { readFileSync } from 'node:fs';
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { definePlugin, object, text } from 'toolpack-runtime/plugin';

/** Linux counts the time for which this thread had a processor, which other programs do not change. */
const workedMs = (): number => Number.parseInt(readFileSync('/proc/thread-self/schedstat', 'latin1'), 10) / 1e6;

export default definePlugin({
  manifest: { name: 'probe', version: '1.0.0', apiVersion: 1 },
  setup(ctx) {
    const delay = monitorEventLoopDelay({ resolution: 5 });
    delay.enable();
    let [last, longest] = [workedMs(), 0];
    setInterval(() => {
      const now = workedMs();
      [last, longest] = [now, Math.max(longest, now - last)];
    }, 5).unref();
    ctx.tap('httpRequest', ({ path }) => {
      if (path !== '/probe') return undefined;
      const body = JSON.stringify({
        workMs: longest,
        stallMs: delay.max / 1e6,
        heapMb: process.memoryUsage().heapUsed / 2 ** 20,
      });
      delay.reset();
      longest = 0;
      return { status: 200, body };
    });

    const common = { description: 'For the benchmark', effects: [] };
    const rows = new Array(50_000).fill({ id: 1, text: 'x'.repeat(1000) });
    ctx.add('tools', { ...common, name: 'rows', parameters: object({}), execute: () => rows });
    ctx.add('tools', {
      ...common,
      name: 'word',
      parameters: object({ word: text('', { pattern: '^(a+)+$' }) }),
      execute: () => 'ok',
    });
  },
});
