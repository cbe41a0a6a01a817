import { setTimeout } from 'node:timers/promises';
import { definePlugin, integer, MAX_TIMER_MS, messageOf, options } from 'toolpack-runtime/plugin';
import { Watcher } from './watcher.js';

const SETTLE_MS = 40;

export default definePlugin({
  manifest: {
    name: 'watch',
    version: '1.0.0',
    apiVersion: 1,
    description: 'Reloads plugins and config when their files change',
    configSchema: options({
      intervalMs: integer('How often to look at the files', { minimum: 1, maximum: MAX_TIMER_MS, default: 200 }),
      graceMs: integer('How long a file may be gone before it counts as deleted', { minimum: 1, default: 3000 }),
    }),
  },
  setup(ctx, { intervalMs, graceMs }) {
    const { signal } = ctx;
    const watcher = new Watcher(ctx.use('kernel'), graceMs, ctx.log);

    async function watch(): Promise<void> {
      for (let wait = intervalMs; !signal.aborted; ) {
        try {
          await setTimeout(wait, undefined, { signal });
          wait = (await watcher.look()) ? Math.min(SETTLE_MS, intervalMs) : intervalMs;
        } catch (error) {
          if (!signal.aborted) ctx.log.error(`Watching failed: ${messageOf(error)}`);
        }
      }
    }
    ctx.tap('ready', () => void watch());
  },
});
