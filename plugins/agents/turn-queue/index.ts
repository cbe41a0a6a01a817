import { definePlugin } from 'toolpack-runtime/plugin';
import { agentEvent } from '../shared/events.js';
import type { AgentIds } from '../shared/records.js';
import type {} from '../shared/rpc.js';
import type { SessionStore } from '../shared/store.js';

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
              .catch(async (error: unknown) => {
                if (!kernel.signal.aborted) await announceFailure(lease.use('store'), agent, turnId, error);
                throw error;
              })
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

/** A turn that cannot be stored, as on a full disk, has no end in the log. Its watchers must not go on waiting for one. */
async function announceFailure(store: SessionStore, agent: AgentIds, turnId: string, error: unknown): Promise<void> {
  if (['TURN_SUPERSEDED', 'NOT_FOUND'].includes(String((error as { code?: string } | undefined)?.code))) return;
  const events = [
    agentEvent('error', { message: 'The turn could not be stored.', errorCode: 'STORE_UNAVAILABLE' }, agent),
    agentEvent('conversation_end', { reason: 'failed' }, agent),
    agentEvent('turn_response', { turnId, status: 'failed', duration: 0 }, agent),
  ];
  await store.write(agent.sessionId, { events }).catch(() => {});
}
