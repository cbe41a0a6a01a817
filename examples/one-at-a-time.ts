// Makes model calls take turns, for a local server that has room for only one.
import { definePlugin } from 'toolpack-runtime/plugin';

export default definePlugin({
  manifest: { name: 'one-at-a-time', version: '1.0.0', apiVersion: 1 },
  setup(ctx) {
    let queue: Promise<unknown> = Promise.resolve();
    ctx.tap('modelStream', (provider) => ({
      stream(request, reply, call) {
        const turn = queue.then(() => {
          call.signal.throwIfAborted();
          return provider.stream(request, reply, call);
        });
        // A failure belongs to its own run, and must not stop those that wait.
        queue = turn.catch(() => {});
        return turn;
      },
    }));
  },
});
