import { randomUUID } from 'node:crypto';
import { notFound } from '../../shared/errors.js';
import { mcpServersOf } from '../mcp-servers.js';
import type { Handlers } from './handlers.js';
import { stopAgent } from './lifecycle.js';

export const imageMethods = {
  async 'container.create'({ containerId }, { granted, store }) {
    granted.assertContainer(containerId);
    await store.addContainer(containerId);
    return { containerId };
  },

  'container.get': async ({ containerId }, { granted }) => ({
    containerId,
    exists: (await granted.containers(containerId)).length > 0,
  }),

  'container.list': async (_params, { granted }) => ({ containerIds: await granted.containers() }),

  async 'image.create'({ imageId = `img_${randomUUID()}`, name = 'New Conversation', ...given }, call) {
    const { granted, store, config } = call;
    const { mcpServers: wanted } = given;
    const mcpServers = Array.isArray(wanted) ? Object.fromEntries(wanted.map((server) => [server, {}])) : wanted;
    granted.assertContainer(given.containerId);
    mcpServersOf(mcpServers, config);

    const [sessionId, now] = [`sess_${randomUUID()}`, Date.now()];
    await store.addImage({
      record: { ...given, imageId, sessionId, name, mcpServers, createdAt: now, updatedAt: now },
    });
    const { record } = await granted.image(imageId);
    return { record, __subscriptions: [record.sessionId] };
  },

  async 'image.get'({ imageId }, { granted }) {
    const [image] = await granted.images({ imageId });
    return image ? { record: image.record, __subscriptions: [image.record.sessionId] } : { record: null };
  },

  async 'image.list'({ containerId }, { granted }) {
    const records = (await granted.images({ containerId })).map(({ record }) => record);
    return { records, __subscriptions: records.map(({ sessionId }) => sessionId) };
  },

  async 'image.update'({ imageId, updates }, { granted, store }) {
    await granted.image(imageId);
    const image = await store.updateImage(imageId, (old) => ({
      ...old,
      record: { ...old.record, ...updates, updatedAt: Date.now() },
    }));
    if (!image) throw notFound('image', imageId);
    return { record: image.record };
  },

  async 'image.delete'({ imageId }, call) {
    const { record } = await call.granted.image(imageId);
    await stopAgent(call, imageId, 'destroyed');
    call.connection.unfollow(record.sessionId);
    await call.store.deleteImage(imageId);
    return { imageId };
  },
} satisfies Partial<Handlers>;
