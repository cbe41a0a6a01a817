import { randomUUID } from 'node:crypto';
import { notFound } from '../../shared/errors.js';
import { mcpServersOf } from '../surroundings.js';
import type { Handlers } from './handlers.js';
import { retire } from './lifecycle.js';

export const imageMethods = {
  async 'container.create'({ containerId }, { reach, store }) {
    reach.assertContainer(containerId);
    await store.addContainer(containerId);
    return { containerId };
  },

  'container.get': async ({ containerId }, { reach }) => ({
    containerId,
    exists: (await reach.containers(containerId)).length > 0,
  }),

  'container.list': async (_params, { reach }) => ({ containerIds: await reach.containers() }),

  async 'image.create'({ imageId = `img_${randomUUID()}`, name = 'New Conversation', ...given }, call) {
    const { reach, store, config } = call;
    const { mcpServers: wanted } = given;
    const mcpServers = Array.isArray(wanted) ? Object.fromEntries(wanted.map((server) => [server, {}])) : wanted;
    reach.assertContainer(given.containerId);
    mcpServersOf(mcpServers, config);

    const [sessionId, now] = [`sess_${randomUUID()}`, Date.now()];
    await store.addImage({
      record: { ...given, imageId, sessionId, name, mcpServers, createdAt: now, updatedAt: now },
    });
    const { record } = await reach.image(imageId);
    return { record, __subscriptions: [record.sessionId] };
  },

  async 'image.get'({ imageId }, { reach }) {
    const [image] = await reach.images({ imageId });
    return image ? { record: image.record, __subscriptions: [image.record.sessionId] } : { record: null };
  },

  async 'image.list'({ containerId }, { reach }) {
    const records = (await reach.images({ containerId })).map(({ record }) => record);
    return { records, __subscriptions: records.map(({ sessionId }) => sessionId) };
  },

  async 'image.update'({ imageId, updates }, { reach, store }) {
    await reach.image(imageId);
    const image = await store.updateImage(imageId, (old) => ({
      ...old,
      record: { ...old.record, ...updates, updatedAt: Date.now() },
    }));
    if (!image) throw notFound('image', imageId);
    return { record: image.record };
  },

  async 'image.delete'({ imageId }, call) {
    const { record } = await call.reach.image(imageId);
    await retire(call, imageId, 'destroyed');
    call.connection.unfollow(record.sessionId);
    await call.store.deleteImage(imageId);
    return { imageId };
  },
} satisfies Partial<Handlers>;
