import { expect, it, jest } from '@jest/globals';
import { SessionCache } from '../../plugins/agents/agents/session-cache.js';

// Through the API this takes a message that slips in between two steps of destroying its agent.
it('closes a session that a turn opens after its eviction', async () => {
  const [cache, close] = [new SessionCache(undefined, 60_000), jest.fn()];
  await cache.use('s', async (cached) => {
    await cache.evict('s');
    cached.session = { close };
  });
  expect(close).toHaveBeenCalledTimes(1);
});

it('keeps only so many sessions that were just read, and all that have tool state', async () => {
  const cache = new SessionCache(undefined, 60_000);
  const copyOf = (sessionId) => cache.use(sessionId, async (cached) => cached);
  const working = await cache.use('working', async (cached) => Object.assign(cached, { session: { close() {} } }));
  const first = await copyOf('first');
  expect(await copyOf('first')).toBe(first);
  for (let index = 0; index < 200; index++) await copyOf(`s${index}`);
  expect(await copyOf('first')).not.toBe(first);
  expect(await copyOf('working')).toBe(working);
  await cache.evictAll();
});
