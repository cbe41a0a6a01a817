import { expect, it } from '@jest/globals';
import fc from 'fast-check';
import { start, tool } from '../support/runtime.js';
import { mock, PNG, TARGETS, user } from './support.js';

const targets = Object.keys(TARGETS);
const text = fc.oneof(
  fc.constantFrom('', ' \n', 'half \ud83d', '\\ud83d', '"}]'),
  fc.string({ unit: 'binary', maxLength: 8 }),
);
const image = fc.constant({ type: 'image_data', image_data: { data: PNG, mimeType: 'image/png' } });
const content = fc.oneof(
  text,
  fc.array(
    fc.oneof(
      image,
      text.map((value) => ({ type: 'text', text: value })),
    ),
    { maxLength: 3 },
  ),
);
const id = fc.constantFrom('', 'call_0', 'call_1', 'functions.echo:0', `call_${'x'.repeat(90)}`);
const call = fc.record({
  id,
  type: fc.constant('function'),
  function: fc.record({
    name: fc.constantFrom('echo', 'long.gone', '', '9 lives'),
    arguments: fc.constantFrom('{}', '{"a":', ''),
  }),
});

/** Messages as an application might have kept them, with calls unanswered and results astray. */
const written = fc.oneof(
  fc.record({ role: fc.constant('user'), content }),
  fc.record({ role: fc.constant('system'), content: text }),
  fc.record({ role: fc.constant('assistant'), content: text, tool_calls: fc.array(call, { maxLength: 3 }) }),
  fc.record({ role: fc.constant('tool'), tool_call_id: id, content }),
);

const reply = fc.record({
  reasoning: fc.constantFrom('', 'Thinking'),
  text: fc.constantFrom('', ' ', 'Some text'),
  calls: fc.array(fc.record({ name: fc.constantFrom('echo', 'unknown'), arguments: fc.record({ say: text }) }), {
    maxLength: 3,
  }),
  finishReason: fc.constantFrom(undefined, undefined, undefined, 'length'),
  interruption: fc.constantFrom(undefined, undefined, undefined, undefined, 'close'),
});

const turn = fc.record({
  added: fc.array(written, { maxLength: 4 }),
  target: fc.nat(targets.length - 1),
  replies: fc.array(reply, { maxLength: 3 }),
});

it('sends any history to any provider without a refusal', async () => {
  let queue = [];
  const servers = await Promise.all(targets.map((target) => mock(target, () => queue.shift() ?? 'Done')));
  const sdk = await start({
    providers: Object.fromEntries(servers.map(({ provider }, index) => [`p${index}`, provider])),
    customTools: [tool('echo', ({ say }) => say)],
    retry: { maxRetries: 0 },
  });

  const property = fc.asyncProperty(fc.array(turn, { minLength: 2, maxLength: 4 }), async (turns) => {
    const messages = [];
    // The first provider comes back at the end, to meet its own signatures after those of others.
    for (const { added, target, replies } of [...turns, turns[0]]) {
      queue = [...replies];
      messages.push(...(added.length > 0 || messages.length > 0 ? added : [user('Hi')]));
      const ending = await sdk.generate({ messages }, `p${target}`).catch((error) => error);
      expect(servers[target].refusals.splice(0)).toEqual([]);
      expect([undefined, 'CONNECTION_ERROR']).toContain(ending.code);
      messages.push(...JSON.parse(JSON.stringify(ending.messages)));
    }
  });
  await fc.assert(property, { seed: 4, numRuns: Number(process.env.TOOLPACK_PROPERTY_RUNS ?? 80) });
  for (const { requests } of servers) expect(requests.length).toBeGreaterThan(10);
});
