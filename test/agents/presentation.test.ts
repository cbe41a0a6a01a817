import { expect, it } from '@jest/globals';
import { Presentation } from '../../sdk/agents/presentation.js';

it('goes on with the events of a restarted server when reading the messages again fails', async () => {
  const snapshots = [{ count: 0, seq: 500, isBusy: false, approvals: [], events: [] }];
  let hear;
  const source = {
    listen(handler) {
      hear = handler;
      return () => {};
    },
    snapshot: async () => snapshots.shift() ?? Promise.reject(new Error('No answer')),
    messages: async () => [],
  };
  const presentation = await Presentation.open(source, {});
  const failed = new Promise((resolve) => presentation.onError(resolve));
  hear({ type: 'resync', seq: 0, data: {} });
  expect((await failed).message).toBe('No answer');
  hear({ type: 'text_delta', seq: 1, position: 0, data: { text: 'Hello' } });
  expect(presentation.getState().streaming.blocks).toEqual([{ type: 'text', content: 'Hello' }]);
});
