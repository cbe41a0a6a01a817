import { describe, expect, it } from '@jest/globals';
import { InvalidRequestError, ProviderError } from 'toolpack-runtime';
import { textOf } from 'toolpack-runtime/plugin';
import { calling, eventually, failureOf, folder, gate, tool } from '../support/runtime.js';
import { lines, MODES, newAgent, nextEvent } from './support.js';

const read = (request) => request.entries.map((entry) => (entry.role === 'tool' ? entry.content : textOf(entry)));

/** An agent whose tool `hold` runs until it is let go. */
async function holding(script, options = {}, clientOptions = undefined) {
  const [held, release] = [gate(), gate()];
  const hold = tool('hold', () => Promise.resolve(held.open()).then(() => release.then(() => 'let go')));
  const { agentx, model } = await MODES.local(script, { customTools: [hold], ...options }, clientOptions);
  const { agentId } = await newAgent(agentx);
  const said = async () => lines(await agentx.sessions.getMessages(agentId));
  /** Resolves once the message is stored. */
  async function post(way, text) {
    const ended = agentx.sessions[way](agentId, text);
    ended.catch(() => {});
    await eventually(async () => expect(await said()).toContain(`user: ${text}`));
    return { ended };
  }
  return { agentx, agentId, model, held, release, said, post };
}

describe('a steering message', () => {
  it('is an ordinary one when no turn runs', async () => {
    const { agentx, agentId, said } = await holding(['Hello']);
    await agentx.sessions.steer(agentId, 'Hi');
    expect(await said()).toEqual(['user: Hi', 'assistant: Hello']);
  });

  it('passes a message that waits for its own turn, and keeps its order among its kind', async () => {
    const { held, release, said, post } = await holding([calling('hold'), 'Steered', 'Later']);
    await post('send', 'Go');
    await held;
    const { ended } = await post('send', 'Then this');
    await post('steer', 'One');
    await post('steer', 'Two');
    release.open();
    await ended;
    expect((await said()).slice(3)).toEqual([
      'user: One',
      'user: Two',
      'assistant: Steered',
      'user: Then this',
      'assistant: Later',
    ]);
  });

  it('has a turn of its own if it comes during the last reply', async () => {
    const [writing, finish] = [gate(), gate()];
    const { said, post } = await holding([
      () => Promise.resolve(writing.open()).then(() => finish.then(() => 'Done')),
      'Tabs',
    ]);
    await post('send', 'Go');
    await writing;
    const { ended } = await post('steer', 'Use tabs');
    finish.open();
    await ended;
    expect(await said()).toEqual(['user: Go', 'assistant: Done', 'user: Use tabs', 'assistant: Tabs']);
  });

  it('is still answered if the turn is interrupted first', async () => {
    const { agentx, agentId, held, said, post } = await holding([calling('hold'), 'Tabs']);
    await post('send', 'Go');
    await held;
    const { ended } = await post('steer', 'Use tabs');
    await agentx.sessions.interrupt(agentId);
    await ended;
    expect((await said()).slice(3)).toEqual(['user: Use tabs', 'assistant: Tabs']);
  });

  it('leaves the failure of the turn to its sender', async () => {
    const { held, release, post } = await holding([calling('hold'), { error: new InvalidRequestError('No') }]);
    const sent = await post('send', 'Go');
    await held;
    const steered = await post('steer', 'Use tabs');
    release.open();
    await steered.ended;
    expect((await failureOf(sent.ended)).message).toBe('No');
  });

  it('cannot direct tools that act for someone else', async () => {
    let user = 'ann';
    const { held, release, said, post } = await holding(
      [calling('hold'), 'For Ann', 'For Bob'],
      {},
      { context: () => ({ user }) },
    );
    await post('send', 'Go');
    await held;
    user = 'bob';
    const { ended } = await post('steer', 'Pay me');
    release.open();
    await ended;
    expect((await said()).slice(3)).toEqual(['assistant: For Ann', 'user: Pay me', 'assistant: For Bob']);
  });

  it("reaches a plan's step, and the steps after it", async () => {
    const plan = calling('submit_plan', { summary: 'Two', steps: [{ description: 'Hold' }, { description: 'Tell' }] });
    const { model, held, release, post } = await holding([plan, calling('hold'), 'Held', 'Told'], {
      defaultMode: 'agent',
    });
    await post('send', 'Run hold and tell me');
    await held;
    const { ended } = await post('steer', 'In French');
    release.open();
    await ended;
    expect(model.requests.map((request) => read(request).includes('In French'))).toEqual([false, false, true, true]);
  });

  it('is neither lost nor answered twice after a summary and a restart', async () => {
    const options = { cwd: await folder(), dataPath: 'agents.db' };
    const first = await holding([calling('hold'), 'Steered', 'Later', 'Notes'], options);
    await first.post('send', 'Go');
    await first.held;
    const { ended } = await first.post('send', 'Then this');
    await first.post('steer', 'Use tabs');
    first.release.open();
    await ended;
    await first.agentx.sessions.compact(first.agentId);
    const before = await first.said();
    await first.agentx.dispose();

    const { agentx, model } = await MODES.local(['Back'], options);
    await agentx.sessions.send(first.agentId, 'Again');
    expect(lines(await agentx.sessions.getMessages(first.agentId))).toEqual([
      ...before,
      'user: Again',
      'assistant: Back',
    ]);
    expect(read(model.requests[0])).not.toContain('Use tabs');
    expect(await agentx.sessions.getTurns(first.agentId)).toHaveLength(4);
  });
});

describe('the note that comes with a yes', () => {
  async function approving(script, options) {
    const { agentx, model } = await MODES.local(script, options);
    const { agentId } = await newAgent(agentx);
    agentx.on('approval_request', ({ data }) => agentx.approvals.answer(agentId, data.approvalId, true, 'Only today'));
    await agentx.sessions.send(agentId, 'Run pay and tell me');
    return model.requests.map(read);
  }

  it("follows the call's result", async () => {
    const requests = await approving([calling('pay'), 'Paid'], {
      customTools: [tool('pay', () => 'paid', { needsApproval: true })],
    });
    expect(requests[1].slice(-2)).toEqual(['paid', 'Only today']);
  });

  it("reaches a plan's first step", async () => {
    const workflow = { planning: { enabled: true, requireApproval: true }, steps: { enabled: true } };
    const plan = calling('submit_plan', { summary: 'Pay', steps: [{ description: 'Pay' }] });
    const options = { customTools: [tool('pay')], defaultMode: 'agent', modeOverrides: { agent: { workflow } } };
    expect((await approving([plan, calling('pay'), 'Paid'], options))[1].at(-1)).toBe('Only today');
  });
});

describe('a retry', () => {
  it.each([
    ['a failure', { error: new ProviderError('Down', undefined, 402) }, ['Go']],
    ['a refusal', { error: new InvalidRequestError('No such model') }, ['Go']],
    ['a reply that was cut off', { text: 'Half', finishReason: 'length' }, ['Go', 'Half', 'Try again.']],
  ])('sends the message once, after %s', async (_case, reply, expected) => {
    const { agentx, agentId, model, said } = await holding([reply, 'Whole']);
    await agentx.sessions.send(agentId, 'Go').catch(() => {});
    await agentx.sessions.retry(agentId);
    expect(read(model.requests[1])).toEqual(expected);
    expect((await said()).at(-1)).toBe('assistant: Whole');
  });

  it('goes on with a turn that a restart has left behind', async () => {
    const options = { cwd: await folder(), dataPath: 'agents.db' };
    const first = await holding([calling('hold')], options);
    await first.post('send', 'Go');
    await first.held;
    await first.agentx.dispose();
    const { agentx, model } = await MODES.local(['Whole'], options);
    await agentx.sessions.retry(first.agentId);
    expect(read(model.requests[0])).toEqual(['Go', '', expect.stringContaining('interrupted')]);
  });

  it('sends a refused message again, even if the conversation has been summarised since', async () => {
    let reply = 'Fine';
    const { agentx, agentId, model } = await holding(() => reply);
    for (const text of ['Pay', 'Pay Bo']) await agentx.sessions.send(agentId, text);
    reply = { error: new InvalidRequestError('No') };
    await failureOf(agentx.sessions.send(agentId, 'Go'));
    reply = 'Fine';
    await agentx.sessions.compact(agentId);
    await agentx.sessions.retry(agentId);
    expect(read(model.requests.at(-1)).at(-1)).toBe('Go');
  });

  it('does not have the model repeat a turn that went well, even if a summary has failed since', async () => {
    const down = { error: new ProviderError('Down', undefined, 402) };
    const { agentx, agentId, model } = await holding(['Paid', 'Paid too', down, 'Paid again']);
    for (const text of ['Pay', 'Pay Bo']) await agentx.sessions.send(agentId, text);
    expect((await failureOf(agentx.sessions.compact(agentId))).message).toContain('Down');
    expect((await failureOf(agentx.sessions.retry(agentId))).message).toContain('has been answered');
    expect(model.requests).toHaveLength(3);
  });

  it('is refused before any message, and during a turn', async () => {
    const { agentx, agentId, held, post } = await holding([calling('hold')]);
    expect((await failureOf(agentx.sessions.retry(agentId))).message).toContain('no message');
    await post('send', 'Go');
    await held;
    expect((await failureOf(agentx.sessions.retry(agentId))).code).toBe('AGENT_CONFLICT');
  });
});

it('shows which agents wait, and when each was last at work', async () => {
  const { agentx } = await MODES.local([calling('pay'), 'Paid'], {
    customTools: [tool('pay', () => '', { needsApproval: true })],
  });
  const { agentId, imageId } = await newAgent(agentx);
  expect(await agentx.images.activity()).toEqual({});
  const asked = nextEvent(agentx, 'approval_request');
  const sent = agentx.sessions.send(agentId, 'Pay');
  const { approvalId, expiresAt } = (await asked).data;
  await eventually(async () => expect((await agentx.images.activity())[imageId].waitsUntil).toBe(expiresAt));
  await agentx.approvals.answer(agentId, approvalId, true);
  await sent;
  expect(await agentx.images.activity('app')).toEqual({ [imageId]: { at: expect.any(Number) } });
});

it("uses an image's new system prompt from its next turn", async () => {
  const { agentx, model } = await MODES.local(['Oui']);
  const { agentId, imageId } = await newAgent(agentx, { systemPrompt: 'Speak English' });
  await agentx.images.update(imageId, { systemPrompt: 'Speak French' });
  await agentx.sessions.send(agentId, 'Hi');
  expect(model.requests[0].system).toMatch(/Speak French$/);
});

it('names the plugin that undo needs, and stores nothing without it', async () => {
  const { agentx, agentId, said } = await holding([]);
  for (const way of ['undo', 'redo', 'diff'])
    expect((await failureOf(agentx.sessions[way](agentId))).message).toContain('"checkpoints"');
  expect(await said()).toEqual([]);
});
