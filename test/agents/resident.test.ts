import { expect, it, jest } from '@jest/globals';
import { Residents } from '../../plugins/agents/agents/resident.js';

// Through the API this takes a message that slips in between two steps of destroying its agent.
it('closes a session that a turn opens after its eviction', async () => {
  const [residents, close] = [new Residents(undefined, 60_000), jest.fn()];
  await residents.use('s', async (resident) => {
    await residents.evict('s');
    resident.session = { close };
  });
  expect(close).toHaveBeenCalledTimes(1);
});
