import { definePlugin } from 'toolpack-runtime/plugin';
import type {} from '../shared/rpc.js';

export default definePlugin({
  manifest: {
    name: 'turn-queue',
    version: '1.0.0',
    apiVersion: 1,
    description: 'Runs the turns of each session in order, in this process',
  },
  setup(ctx) {
    const kernel = ctx.use('kernel');
    /** By session, the end of each turn that runs or waits. */
    const queues = new Map<string, Map<string, Promise<void>>>();

    ctx.provide('dispatcher', {
      dispatch(agent, turnId) {
        const queue = queues.get(agent.sessionId) ?? new Map<string, Promise<void>>();
        const known = queue.get(turnId);
        if (known) return known;

        const ended = Promise.allSettled([[...queue.values()].at(-1)])
          .then(async () => {
            // The lease keeps the store open until the turn has written its last record.
            const lease = kernel.lease();
            await lease
              .use('agents')
              .runTurn(agent, turnId, { signal: kernel.signal })
              .finally(() => lease.release());
          })
          .finally(() => {
            queue.delete(turnId);
            if (queue.size === 0) queues.delete(agent.sessionId);
          });
        queues.set(agent.sessionId, queue.set(turnId, ended));
        return ended;
      },
      isLive: (sessionId, turnId) => queues.get(sessionId)?.has(turnId) ?? false,
      async idle() {
        while (queues.size > 0) await Promise.allSettled([...queues.values()].flatMap((queue) => [...queue.values()]));
      },
    });
  },
});
