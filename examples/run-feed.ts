// Tells whoever opens /runs how each run ends, as server-sent events. The server does not authenticate such requests.
import { EventEmitter, on } from 'node:events';
import { definePlugin } from 'toolpack-runtime/plugin';

async function* toEvents(statuses: AsyncIterable<unknown[]>): AsyncGenerator<string> {
  for await (const [status] of statuses) yield `data: ${status}\n\n`;
}

export default definePlugin({
  manifest: { name: 'run-feed', version: '1.0.0', apiVersion: 1 },
  setup(ctx) {
    const runs = new EventEmitter().setMaxListeners(0);
    ctx.tap('runEnd', ({ status }) => void runs.emit('end', status));
    ctx.tap('httpRequest', ({ path, signal }) => {
      if (path !== '/runs') return undefined;
      return { headers: { 'content-type': 'text/event-stream' }, body: toEvents(on(runs, 'end', { signal })) };
    });
  },
});
