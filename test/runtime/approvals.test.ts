import { describe, expect, it } from '@jest/globals';
import { userEntry } from 'toolpack-runtime/plugin';
import { calling, failureOf, plugin, startScripted, tapping, tool } from '../support/runtime.js';

const ask = [{ role: 'user', content: 'Go' }];
const round = (...calls) => ({ calls: calls.map(([id, name, args = {}]) => ({ id, name, arguments: args })) });
const after = (...responses) => JSON.parse(JSON.stringify([...ask, ...responses.flatMap(({ messages }) => messages)]));
const idsOf = ({ pending_approvals }) => pending_approvals.map(({ id }) => id);
const resultsIn = ({ entries }) => entries.filter(({ role }) => role === 'tool').map((e) => [e.callId, e.content]);

/** A new runtime each time, as another process would have. */
function shop(ran, script, options = {}) {
  const noting = (name, more) => tool(name, (_args, { callId }) => `${name} ${ran.push(callId)}`, more);
  const customTools = [
    noting('look', { effects: ['read'] }),
    noting('note', { effects: ['write'] }),
    noting('refund', { effects: ['write'], needsApproval: ({ amount = 500 }) => amount > 100 }),
    noting('mail', { needsApproval: true }),
  ];
  return startScripted(script, { customTools, ...options });
}

it('does not run a call that a runResume tap has answered', async () => {
  const ran = [];
  const refusing = tapping('runResume', async (calls, run) => {
    await run.commit({ role: 'tool', callId: calls[1].id, name: 'mail', content: 'Too late', isError: true });
  });
  const first = await (await shop(ran, [round(['a', 'refund'], ['b', 'mail'])])).sdk.generate({
    messages: ask,
    approvals: {},
  });
  const { sdk, model } = await shop(ran, ['Done'], { plugins: [refusing] });
  await sdk.generate({ messages: after(first), approvals: { a: true, b: true } });
  expect(ran).toEqual(['a']);
  expect(resultsIn(model.requests[0])).toEqual([
    ['a', 'refund 1'],
    ['b', 'Too late'],
  ]);
});

describe('needsApproval', () => {
  it('asks only about the calls that it picks', async () => {
    const [ran, asked] = [[], []];
    const approve = ({ id }) => asked.push(id) < 0;
    const { sdk } = await shop(ran, [round(['a', 'refund', { amount: 5 }], ['b', 'refund']), 'Done'], { approve });
    await sdk.generate('Go');
    expect({ ran, asked }).toEqual({ ran: ['a'], asked: ['b'] });
  });

  it('lifts neither a question nor a denial of the policy', async () => {
    const ran = [];
    const policy = { effects: { write: 'ask' }, rules: [{ tool: 'mail', action: 'deny' }] };
    const { sdk } = await shop(ran, [round(['a', 'mail'], ['b', 'refund', { amount: 5 }])], { policy });
    const response = await sdk.generate({ messages: ask, approvals: {} });
    expect([ran, idsOf(response), response.tool_calls[0].isError]).toEqual([[], ['b'], true]);
  });

  it('denies the call when it throws, or when there is nobody to ask', async () => {
    const customTools = [
      tool('broken', () => 'ran', { needsApproval: () => Promise.reject(new Error('No database')) }),
      tool('flagged', () => 'ran', { needsApproval: true }),
    ];
    const { sdk } = await startScripted([], { customTools });
    expect((await sdk.callTool('broken')).content).toMatch(/denied.*No database/);
    expect((await sdk.callTool('flagged')).content).toMatch(/needsApproval.*nobody to ask/);
  });
});

describe('a request with approvals', () => {
  it('ends at a question, and goes on in another runtime with nothing run twice', async () => {
    const ran = [];
    const approve = () => new Promise(() => {});
    const one = await shop(ran, [round(['a', 'mail', { to: 'Ada' }], ['b', 'look'])], { approve });
    const events = [];
    one.sdk.on('event', ({ type, call }) => type === 'tool_start' && events.push(call.id));
    const first = await one.sdk.generate({ messages: ask, approvals: {} });
    expect(first).toMatchObject({
      finish_reason: 'tool_calls',
      pending_approvals: [{ id: 'a', name: 'mail', arguments: { to: 'Ada' }, question: 'Run mail?' }],
    });
    expect([ran, events]).toEqual([['b'], ['b']]);

    const two = await shop(ran, ['Sent', 'Welcome']);
    const second = await two.sdk.generate({ messages: after(first), approvals: { a: true }, tool_choice: 'required' });
    expect(second).toMatchObject({ content: 'Sent', finish_reason: 'stop', pending_approvals: [] });
    expect(second.messages.map((message) => message.tool_call_id)).toEqual(['a', undefined]);
    expect(two.model.requests[0].toolChoice).toBe('auto');
    expect(resultsIn(two.model.requests[0])).toEqual([
      ['a', 'mail 2'],
      ['b', 'look 1'],
    ]);

    await two.sdk.generate({ messages: [...after(first, second), ...ask], approvals: { a: true } });
    expect(ran).toEqual(['b', 'a']);
  });

  it('keeps later calls behind a write that waits, and asks all its questions at once', async () => {
    const ran = [];
    const calls = round(
      ['a', 'look'],
      ['b', 'refund'],
      ['c', 'look'],
      ['d', 'note'],
      ['e', 'refund'],
      ['f', 'note', '{'],
    );
    const { sdk } = await shop(ran, [calls, 'Done']);
    const first = await sdk.generate({ messages: ask, approvals: {} });
    expect([ran, idsOf(first)]).toEqual([['a'], ['b', 'e']]);
    await sdk.generate({ messages: after(first), approvals: { b: true, e: true } });
    expect(ran).toEqual(['a', 'b', 'c', 'd', 'e']);
  });

  it("takes answers and the results of the caller's own tools in any order", async () => {
    const ran = [];
    const tools = [{ type: 'function', function: { name: 'locate' } }];
    const { sdk, model } = await shop(ran, [round(['a', 'refund'], ['b', 'locate'], ['c', 'refund']), 'Done']);
    const first = await sdk.generate({ messages: ask, tools, approvals: {} });
    const second = await sdk.generate({ messages: after(first), tools, approvals: { c: true } });
    expect([ran, idsOf(second)]).toEqual([['c'], ['a']]);

    const approvals = { a: { approved: false, reason: 'Too much.' } };
    const third = await sdk.generate({ messages: after(first, second), tools, approvals });
    expect(third).toMatchObject({ finish_reason: 'tool_calls', pending_approvals: [] });

    const located = { messages: [{ role: 'tool', tool_call_id: 'b', content: 'Oslo' }] };
    await sdk.generate({ messages: after(first, second, third, located), tools, approvals: {} });
    expect(resultsIn(model.requests[1])).toEqual([
      ['a', '"refund" was denied. Too much.'],
      ['b', 'Oslo'],
      ['c', 'refund 1'],
    ]);
  });

  it('ends a stream with the questions, and goes on as a stream', async () => {
    const ran = [];
    const { sdk } = await shop(ran, [round(['a', 'refund']), 'Done']);
    const read = async (request) => {
      const chunks = [];
      for await (const chunk of sdk.stream(request)) chunks.push(chunk);
      return chunks;
    };
    const first = (await read({ messages: ask, approvals: {} })).at(-1);
    expect(idsOf(first)).toEqual(['a']);
    const chunks = await read({ messages: after(first), approvals: { a: true } });
    expect(chunks).toMatchObject([
      { tool_calls: [{ result: 'refund 1' }] },
      { delta: 'Done' },
      { finish_reason: 'stop' },
    ]);
  });

  it.each([
    ['a guard', { plugins: [tapping('toolGuard', () => ({ deny: 'Closed.' }))] }],
    ['the policy', { security: { allowFileWrite: false } }],
    ['the mode', { defaultMode: 'chat' }],
  ])('has an approved call meet %s again', async (_name, options) => {
    const ran = [];
    const first = await (await shop(ran, [round(['a', 'refund'])])).sdk.generate({ messages: ask, approvals: {} });
    const { sdk } = await shop(ran, ['Sorry'], options);
    const second = await sdk.generate({ messages: after(first), approvals: { a: true } });
    expect([ran, second.tool_calls[0].isError]).toEqual([[], true]);
  });

  it('keeps to a no when the call would no longer be asked about', async () => {
    const first = await (await shop([], [round(['a', 'refund'])])).sdk.generate({ messages: ask, approvals: {} });
    const { sdk } = await startScripted(['Sorry'], { customTools: [tool('refund')] });
    const second = await sdk.generate({ messages: after(first), approvals: { a: false } });
    expect(second.tool_calls[0].result).toMatch(/did not approve/);
  });

  it('never spends an answer on a later call with the same id', async () => {
    const ran = [];
    const { sdk } = await shop(ran, [round(['a', 'refund']), round(['a', 'refund'])]);
    const first = await sdk.generate({ messages: ask, approvals: {} });
    const second = await sdk.generate({ messages: after(first), approvals: { a: true } });
    expect([ran, second.pending_approvals.length]).toEqual([['a'], 1]);
  });

  it('says that a call never ran when the conversation goes on without it, or the run fails first', async () => {
    const { sdk, model } = await shop([], [round(['a', 'refund']), 'Fine']);
    const first = await sdk.generate({ messages: ask, approvals: {} });
    await sdk.generate({ messages: [...after(first), ...ask], approvals: {} });
    expect(resultsIn(model.requests[1])).toEqual([['a', 'This call was interrupted before it ran.']]);
    const error = await failureOf(sdk.generate({ messages: after(first), approvals: { a: true }, mode: 'none' }));
    expect(error.messages).toMatchObject([{ content: 'This call was interrupted before it ran.' }]);
  });

  it('refuses answers that it cannot act on', async () => {
    const { sdk } = await shop([], [round(['a', 'refund'])]);
    const first = await sdk.generate({ messages: ask, approvals: {} });
    const refusal = async (messages, approvals) => (await failureOf(sdk.generate({ messages, approvals }))).message;
    expect(await refusal(ask, { a: true })).toMatch(/not in "messages"/);
    expect(await refusal(after(first), { a: 'no' })).toMatch(/must be true, false/);
    expect(await refusal(after(first), ['a'])).toMatch(/must be an object/);
    expect(await refusal([...after(first), ...ask], { a: true })).toMatch(/other messages follow/);
  });

  it("denies a sub-agent's call plainly, without asking anyone", async () => {
    const ran = [];
    const script = [calling('Task', { description: 'Refund', prompt: 'Do it' }), round(['a', 'refund']), 'No', 'No'];
    const { sdk, model } = await shop(ran, script, { plugins: ['task-tools'], approve: () => true });
    const response = await sdk.generate({ messages: ask, approvals: {} });
    expect([ran, response.finish_reason]).toEqual([[], 'stop']);
    expect(resultsIn(model.requests[2])[0][1]).toMatch(/main agent makes itself/);
  });

  it('goes without a plan, and refuses a mode whose plan must be approved', async () => {
    const { sdk } = await shop([], [round(['a', 'refund'])], { defaultMode: 'agent' });
    expect(idsOf(await sdk.generate({ messages: ask, approvals: {} }))).toEqual(['a']);
    const modeOverrides = { agent: { workflow: { planning: { requireApproval: true } } } };
    const strict = await shop([], [], { defaultMode: 'agent', modeOverrides });
    await expect(strict.sdk.generate({ messages: ask, approvals: {} })).rejects.toThrow(/wants its plan approved/);
  });
});

it('resumes the open calls of any run before a strategy sees its entries, and commits only what is new', async () => {
  const [ran, committed] = [[], []];
  let runs;
  const strategy = plugin(
    'strategy',
    (ctx) => {
      runs = ctx.use('runs');
      ctx.tap('entryCommit', (entry) => committed.push(entry.callId));
      ctx.tap('runStrategy', (_settings, run) => ({ text: resultsIn(run).join(' '), finishReason: 'stop' }));
    },
    { requires: { runs: '*' } },
  );
  await shop(ran, [], { plugins: [strategy], approve: () => true });
  const content = ['a', 'b'].map((id) => ({ type: 'tool_call', id, name: 'refund', arguments: {} }));
  const known = { role: 'tool', callId: 'b', name: 'refund', content: 'earlier', isError: false };
  const entries = [userEntry('Go'), { role: 'assistant', content }, known];
  const { text } = await runs.start(runs.openSession(), { entries, resume: true });
  expect({ text, ran, committed }).toEqual({ text: 'a,refund 1 b,earlier', ran: ['a'], committed: ['a'] });
});
