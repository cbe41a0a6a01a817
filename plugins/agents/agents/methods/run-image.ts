import { randomUUID } from 'node:crypto';
import { SDKError } from 'toolpack-runtime/plugin';
import { notFound } from '../../shared/errors.js';
import { agentEvent } from '../../shared/events.js';
import { idsOf } from '../granted-store.js';
import type { Handlers } from './handlers.js';

/** Gives the image a running agent, or finds the one that it has. */
export const runImage: Handlers['image.run'] = async ({ imageId, agentId }, { granted, store, config }) => {
  const { record, agent } = await granted.image(imageId);
  if (config.maxAgents && agent?.lifecycle !== 'running') {
    const { containerId } = record;
    const running = (await granted.agents({ containerId })).filter(({ lifecycle }) => lifecycle === 'running');
    const problem = `"${containerId}" has ${config.maxAgents} running agents (agents.maxAgents). Stop one first.`;
    if (running.length >= config.maxAgents) throw new SDKError(problem, 'LIMIT_EXCEEDED', 429);
  }
  const namesake = agentId === undefined ? undefined : await granted.findAgent(agentId);
  if (namesake && namesake.imageId !== imageId)
    throw new SDKError(`The agent id "${agentId}" belongs to another image.`, 'AGENT_CONFLICT', 409);

  let reused = false;
  const image = await store.updateImage(imageId, (old) => {
    reused = old.agent?.lifecycle === 'running';
    if (reused) return old;
    const id = agentId ?? old.agent?.agentId ?? `agent_${randomUUID()}`;
    return { ...old, agent: { agentId: id, lifecycle: 'running' } };
  });
  if (!image) throw notFound('image', imageId);
  const ids = idsOf(image);
  if (!reused) await store.write(ids.sessionId, { events: [agentEvent('agent_created', ids, ids)] });
  await store.feed.catchUp(ids.sessionId);
  return { ...ids, reused };
};
