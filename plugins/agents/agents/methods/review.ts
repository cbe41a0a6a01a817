import { checkpointsOf } from '../restore.js';
import { workspaceOf } from '../workspace.js';
import type { Handlers } from './handlers.js';

/** For a person who looks over what agents have done. */
export const reviewMethods = {
  async 'image.timeline'({ imageId, last = Number.POSITIVE_INFINITY }, { granted, cache }) {
    const { sessionId } = (await granted.image(imageId)).record;
    return { turns: (await cache.use(sessionId, (cached) => cached.readTimelines())).last(last) };
  },

  async 'image.activity'({ containerId }, { granted }) {
    const images = await granted.images({ containerId });
    const pairs = images.flatMap(({ record, activity }) => (activity ? [[record.imageId, activity]] : []));
    return { activity: Object.fromEntries(pairs) };
  },

  async 'image.diff'({ imageId }, { granted, kernel, config }) {
    const { sessionId: id, containerId } = (await granted.image(imageId)).record;
    const workspaceRoot = await workspaceOf(containerId, kernel.use('runs').workspaceRoot, config);
    return { diff: await checkpointsOf(kernel).diff({ id, workspaceRoot }) };
  },
} satisfies Partial<Handlers>;
