import { describe, expect, it } from '@jest/globals';
import { createMode } from 'toolpack-runtime';
import { AuthenticationError, textOf, userEntry } from 'toolpack-runtime/plugin';
import { scripted } from 'toolpack-runtime/testing';
import { lines, MODES, newAgent } from '../agents/support.js';
import { calling, plugin, start, startScripted, tapping, tool } from '../support/runtime.js';

const said = ({ entries }) => entries.map((entry) => `${entry.role}: ${textOf(entry)}`);
const steering = tool('steer', (_, { run }) => void run.steer(userEntry('Use tabs')) ?? 'ok');
const workflow = { planning: { enabled: true }, steps: { enabled: true } };
const PLANS = {
  customModes: [createMode({ name: 'p', displayName: 'P', systemPrompt: '', workflow })],
  defaultMode: 'p',
};
const planOf = (...steps) =>
  calling('submit_plan', { summary: 'Plan', steps: steps.map((description) => ({ description })) });

describe('run.steer', () => {
  it('reaches the next round, after all the results of this one', async () => {
    const script = [{ calls: [{ name: 'steer' }, { name: 't' }] }, 'Done.'];
    const { sdk, model } = await startScripted(script, { customTools: [steering, tool('t')] });
    await sdk.generate('Go');
    expect(said(model.requests[1])).toEqual(['user: Go', 'assistant: ', 'tool: ok', 'tool: ok', 'user: Use tabs']);
  });

  it('keeps a run going that was about to answer', async () => {
    const object = ({ entry }, run) => void (textOf(entry) === 'Spaces.' && run.steer(userEntry('Use tabs')));
    const { sdk } = await startScripted(['Spaces.', 'Tabs.'], { plugins: [tapping('modelResponse', object)] });
    const { content, messages } = await sdk.generate('Go');
    expect([content, messages.map(({ role }) => role)]).toEqual(['Tabs.', ['assistant', 'user', 'assistant']]);
  });

  it('reaches the running step of a plan, and those after it', async () => {
    const steerPlan = tool('steer', (_, { run }) => run.parent.steer(userEntry('Use tabs')));
    const script = [planOf('One', 'Two'), calling('steer'), 'First.', 'Second.'];
    const { sdk, model } = await startScripted(script, { ...PLANS, customTools: [steerPlan] });
    expect((await sdk.generate('Go')).content).toBe('Second.');
    expect(said(model.requests[2]).at(-1)).toBe('user: Use tabs');
    expect(said(model.requests[3]).slice(-3, -1)).toEqual(['user: Use tabs', 'assistant: First.']);
  });

  it('counts towards the round limit, and forces no further call', async () => {
    const plugins = [tapping('modelResponse', (_response, run) => run.steer(userEntry('More')))];
    const { sdk, model } = await startScripted([calling('t'), 'a', 'b', 'c'], { plugins, customTools: [tool('t')] });
    const messages = [{ role: 'user', content: 'Go' }];
    expect((await sdk.generate({ messages, maxToolRounds: 3, tool_choice: 'required' })).content).toBe('c');
    expect(model.requests.map(({ toolChoice }) => toolChoice)).toEqual(['required', 'auto', 'auto', 'none']);
  });

  it('refuses what is not a user entry, and a run that has ended', async () => {
    let ended;
    const plugins = [tapping('runEnd', (_end, run) => void (ended = run))];
    const customTools = [tool('t', (_, { run }) => run.steer('Use tabs'))];
    const { sdk } = await startScripted([], { plugins, customTools });
    expect((await sdk.callTool('t')).content).toContain('takes a user entry');
    expect(() => ended.steer(userEntry('Late'))).toThrow(expect.objectContaining({ code: 'RUN_ENDED' }));
  });

  it.each([
    ['completes', 'Done.', 'assistant: Done.'],
    ['fails', () => Promise.reject(new AuthenticationError('No key')), expect.stringMatching(/^error: /)],
  ])('is stored in a turn that %s, for the next one to see', async (_how, reply, last) => {
    const { agentx, model } = await MODES.local([calling('steer'), reply, 'Yes.'], { customTools: [steering] });
    const { agentId } = await newAgent(agentx);
    await agentx.sessions.send(agentId, 'Go').catch(() => {});
    const stored = lines(await agentx.sessions.getMessages(agentId));
    expect(stored).toEqual(['user: Go', 'assistant: <steer>', 'steer -> ok', 'user: Use tabs', last]);
    await agentx.sessions.send(agentId, 'Sure?');
    expect(said(model.requests[2]).filter((line) => line === 'user: Use tabs')).toHaveLength(1);
  });
});

describe('run.purpose', () => {
  const watching = (purposes) =>
    plugin('watcher', (ctx) => ctx.tap('event', (event) => event.type === 'run_start' && purposes.push(event.purpose)));

  it('tells a request from its plan, its steps and their sub-agents', async () => {
    const purposes = [];
    const delegate = tool(
      'delegate',
      async (_, { run }) => (await run.spawn({ entries: [userEntry('Look')], settings: { direct: true } })).text,
    );
    const script = [planOf('One'), calling('delegate'), 'Found.', 'Done.'];
    const { sdk } = await startScripted(script, { ...PLANS, customTools: [delegate], plugins: [watching(purposes)] });
    await sdk.generate('Go');
    expect(purposes).toEqual(['request', 'plan', 'step', 'task']);
  });

  it('marks a summary', async () => {
    const purposes = [];
    const sdk = await start({ plugins: [scripted(() => 'Short.', { contextWindow: () => 2000 }), watching(purposes)] });
    const messages = Array.from({ length: 9 }, (_, index) => ({
      role: index % 2 ? 'assistant' : 'user',
      content: 'Some words. '.repeat(100),
    }));
    await sdk.generate({ messages });
    expect([...new Set(purposes)]).toEqual(['request', 'summary']);
  });
});
