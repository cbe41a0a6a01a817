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
