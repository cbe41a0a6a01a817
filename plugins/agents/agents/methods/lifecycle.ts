import { agentsOf, idsOf } from '../reach.js';
import type { Call, Handlers } from './handlers.js';
import { runImage } from './run-image.js';
import { interrupt, liveTurns } from './turns.js';

export const lifecycleMethods = {
  'image.run': runImage,

  async 'image.stop'({ imageId }, call) {
    await call.reach.image(imageId);
    await retire(call, imageId, 'stopped');
    return { imageId };
  },

  async 'agent.get'({ agentId }, { reach }) {
    const agent = await reach.findAgent(agentId);
    return { agent: agent ?? null, exists: agent !== undefined };
  },

  'agent.list': async ({ containerId }, { reach }) => ({
    agents: (await reach.images({ containerId })).flatMap(agentsOf),
  }),

  async 'agent.destroy'({ agentId }, call) {
    await retire(call, (await call.reach.agent(agentId)).imageId, 'destroyed');
    return { agentId, success: true };
  },

  async 'agent.destroyAll'({ containerId }, call) {
    call.reach.assertContainer(containerId);
    const agents = (await call.reach.images({ containerId })).flatMap(agentsOf);
    await Promise.all(agents.map(({ imageId }) => retire(call, imageId, 'destroyed')));
    return { containerId };
  },
} satisfies Partial<Handlers>;

/** Takes no more messages for the image's agent, interrupts its turns, and ends what its tools have started. */
export async function retire(call: Call, imageId: string, lifecycle: 'stopped' | 'destroyed'): Promise<void> {
  let agentId = '';
  const image = await call.store.updateImage(imageId, ({ agent, ...rest }) => {
    agentId = agent?.agentId ?? '';
    return agent && lifecycle === 'stopped' ? { ...rest, agent: { agentId, lifecycle } } : rest;
  });
  if (!image) return;
  const ids = { ...idsOf(image), agentId };
  await interrupt(call, ids, await liveTurns(call, ids.sessionId));
  await call.residents.evict(ids.sessionId);
}
