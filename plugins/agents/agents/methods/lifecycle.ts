import { idsOf } from '../granted-store.js';
import type { Call, Handlers } from './handlers.js';
import { runImage } from './run-image.js';
import { interrupt, liveTurns } from './turns.js';

export const lifecycleMethods = {
  'image.run': runImage,

  async 'image.stop'({ imageId }, call) {
    await call.granted.image(imageId);
    await stopAgent(call, imageId, 'stopped');
    return { imageId };
  },

  async 'agent.get'({ agentId }, { granted }) {
    const agent = await granted.findAgent(agentId);
    return { agent: agent ?? null, exists: agent !== undefined };
  },

  'agent.list': async ({ containerId }, { granted }) => ({ agents: await granted.agents({ containerId }) }),

  async 'agent.destroy'({ agentId }, call) {
    await stopAgent(call, (await call.granted.agent(agentId)).imageId, 'destroyed');
    return { agentId, success: true };
  },

  async 'agent.destroyAll'({ containerId }, call) {
    call.granted.assertContainer(containerId);
    const agents = await call.granted.agents({ containerId });
    await Promise.all(agents.map(({ imageId }) => stopAgent(call, imageId, 'destroyed')));
    return { containerId };
  },
} satisfies Partial<Handlers>;

/** Takes no more messages for the image's agent, interrupts its turns, and ends what its tools have started. */
export async function stopAgent(call: Call, imageId: string, lifecycle: 'stopped' | 'destroyed'): Promise<void> {
  let agentId = '';
  const image = await call.store.updateImage(imageId, ({ agent, ...rest }) => {
    agentId = agent?.agentId ?? '';
    return agent && lifecycle === 'stopped' ? { ...rest, agent: { agentId, lifecycle } } : rest;
  });
  if (!image) return;
  const ids = { ...idsOf(image), agentId };
  await interrupt(call, ids, await liveTurns(call, ids.sessionId));
  await call.cache.evict(ids.sessionId);
}
