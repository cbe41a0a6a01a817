import { describe, expect, it } from '@jest/globals';
import { AbortError, AuthenticationError, ConnectionError, ProviderError } from 'toolpack-runtime';
import { calling, failureOf, gate, plugin, startScripted, tapping, tool } from '../support/runtime.js';

const ask = (more = {}) => ({ messages: [{ role: 'user', content: 'Go' }], ...more });
const resultsSeen = (model) => model.requests.at(-1).entries.filter(({ role }) => role === 'tool');
const never = () => new Promise(() => {});
const collect = async (chunks) => {
  const all = [];
  for await (const chunk of chunks) all.push(chunk);
  return all;
};

describe('the loop', () => {
  const script = [{ text: 'Adding. ', ...calling('math.add', { a: 1, b: 2 }) }, { text: ['It is ', '3.'] }];
  const customTools = [tool('math.add', ({ a, b }) => a + b)];

  it('runs calls until the model answers, and sums the usage', async () => {
    const { sdk, model } = await startScripted(script, { customTools });
    expect(await sdk.generate('1 + 2?')).toMatchObject({
      content: 'It is 3.',
      finish_reason: 'stop',
      usage: { prompt_tokens: 20, completion_tokens: 10, total_tokens: 30 },
      tool_calls: [{ name: 'math.add', arguments: { a: 1, b: 2 }, result: '3' }],
    });
    expect(resultsSeen(model)).toMatchObject([{ content: '3', isError: false }]);
  });

  it('streams the same run', async () => {
    const chunks = await collect((await startScripted(script, { customTools })).sdk.stream(ask()));
    expect(chunks.map(({ delta }) => delta).join('')).toBe('Adding. It is 3.');
    expect(chunks.flatMap(({ tool_calls = [] }) => tool_calls).map(({ result }) => result)).toEqual([undefined, '3']);
    expect(chunks.filter((chunk) => chunk.finish_reason)).toEqual([chunks.at(-1)]);
    expect(chunks.at(-1)).toMatchObject({ finish_reason: 'stop', usage: { total_tokens: 30 } });
  });

  it('knows the cost only when it knows the cost of every call', async () => {
    const usage = (cost) => ({ inputTokens: 1, outputTokens: 1, cachedTokens: 1, cost });
    const replies = [0.25, 0.5, 0.25, undefined].map((cost, turn) => ({
      ...(turn % 2 ? {} : calling('t')),
      usage: usage(cost),
    }));
    const { sdk } = await startScripted(replies, { customTools: [tool('t')] });
    expect((await sdk.generate('a')).usage).toMatchObject({ cost: 0.75, cached_tokens: 2 });
    expect((await sdk.generate('b')).usage).not.toHaveProperty('cost');
  });

  it('runs the calls of a round side by side, within the bound, and answers in call order', async () => {
    const gates = [0, 1, 2, 3].map(gate);
    let [running, most] = [0, 0];
    const wait = tool('wait', async ({ n }) => {
      most = Math.max(most, ++running);
      // The first call can only finish after the last has started.
      if (n === 0) await gates[3];
      gates[n].open();
      await new Promise(setImmediate);
      running--;
      return `result ${n}`;
    });
    const calls = [0, 1, 2, 3].map((n) => ({ name: 'wait', arguments: { n } }));
    const { sdk, model } = await startScripted([{ calls }, 'ok'], {
      customTools: [wait],
      tools: { maxConcurrentCalls: 2 },
    });
    await sdk.generate('Go');
    expect(resultsSeen(model).map(({ content }) => content)).toEqual(['result 0', 'result 1', 'result 2', 'result 3']);
    expect(most).toBe(2);
  });

  it('lets a write or a command keep its place among the calls of its round', async () => {
    const log = [];
    const logging = (name, effects) =>
      tool(name, async () => (log.push(`+${name}`), await new Promise(setImmediate), log.push(`-${name}`)), {
        effects,
      });
    const customTools = [logging('read', ['read']), logging('write', ['write']), logging('run', ['shell'])];
    const calls = ['read', 'write', 'run', 'run', 'read', 'read'].map((name) => ({ name }));
    await (await startScripted([{ calls }, 'ok'], { customTools })).sdk.generate('Go');
    expect(log.join(' ')).toBe('+read -read +write -write +run -run +run -run +read +read -read -read');
  });

  it('asks once more without tools at the round limit, and says so', async () => {
    let runs = 0;
    const { sdk, model } = await startScripted(() => ({ text: 'More', ...calling('t') }), {
      customTools: [tool('t', () => ++runs)],
    });
    const response = await sdk.generate('Go');
    expect(response).toMatchObject({ limit_reached: 'maxToolRounds', finish_reason: 'stop' });
    expect([runs, model.requests.length, model.requests[5].tools]).toEqual([5, 6, []]);
    expect(response.messages.at(-1)).toMatchObject({ role: 'tool', content: expect.stringContaining('Not run') });

    await sdk.generate(ask({ maxToolRounds: 1 }));
    expect(runs).toBe(6);
  });

  it('returns the calls when autoExecute is off, and goes on from their results', async () => {
    const { sdk, model } = await startScripted(script, { customTools, tools: { autoExecute: false } });
    const { finish_reason, tool_calls, messages } = await sdk.generate(ask());
    expect([finish_reason, tool_calls[0].result]).toEqual(['tool_calls', undefined]);
    await sdk.generate({
      messages: [...ask().messages, ...messages, { role: 'tool', tool_call_id: tool_calls[0].id, content: 'three' }],
    });
    expect(resultsSeen(model)).toMatchObject([{ name: 'math.add', content: 'three' }]);
  });

  it("runs its own tools and returns the calls to the caller's", async () => {
    const { sdk, model } = await startScripted([{ calls: [{ name: 'mine' }, { name: 't' }] }], {
      customTools: [tool('t')],
    });
    const response = await sdk.generate(ask({ tools: [{ type: 'function', function: { name: 'mine' } }] }));
    expect(model.requests[0].tools.map(({ name }) => name)).toEqual(['mine', 't']);
    expect(response.finish_reason).toBe('tool_calls');
    expect(response.tool_calls.map(({ result }) => result)).toEqual([undefined, 'ok']);
    expect(response.messages.filter(({ role }) => role === 'tool')).toMatchObject([{ name: 't', content: 'ok' }]);
  });

  it.each([
    ['auto', 'Read the file a.txt', 'auto'],
    ['required', 'Hello', 'required'],
    ['required_for_actions', 'Read the file a.txt', 'required'],
    ['required_for_actions', 'What does https://example.com say?', 'required'],
    ['required_for_actions', 'Why is the sky blue?', 'auto'],
  ])(
    'under toolChoicePolicy %s, asks "%s" with %s, and later rounds with auto',
    async (toolChoicePolicy, prompt, first) => {
      const { sdk, model } = await startScripted([calling('t'), 'ok'], {
        customTools: [tool('t')],
        tools: { toolChoicePolicy },
      });
      await sdk.generate(prompt);
      expect(model.requests.map(({ toolChoice }) => toolChoice)).toEqual([first, 'auto']);
    },
  );

  it('runs nothing under tool_choice none', async () => {
    const { sdk } = await startScripted([calling('t')], {
      customTools: [tool('t')],
      tools: { toolChoicePolicy: 'required' },
    });
    expect((await sdk.generate(ask({ tool_choice: 'none' }))).tool_calls[0].result).toBeUndefined();
  });

  it('gives calls with empty or repeated ids their own', async () => {
    const calls = ['', '', 'same', 'same'].map((id) => ({ name: 't', id }));
    const { sdk, model } = await startScripted([{ calls }, { calls }, 'ok'], { customTools: [tool('t')] });
    await sdk.generate('Go');
    expect(new Set(resultsSeen(model).map(({ callId }) => callId)).size).toBe(8);
  });

  it('mends a history with a call that has no result and a result that has no call', async () => {
    const { sdk, model } = await startScripted(['ok']);
    const call = { id: 'a', type: 'function', function: { name: 't', arguments: '{}' } };
    const history = [
      { role: 'assistant', content: null, tool_calls: [call] },
      { role: 'tool', tool_call_id: 'stray', content: 'x' },
    ];
    await sdk.generate({ messages: [...ask().messages, ...history, ...ask().messages] });
    expect(model.requests[0].entries.map(({ role, callId }) => callId ?? role)).toEqual([
      'user',
      'assistant',
      'a',
      'user',
    ]);
  });

  it("gives the calls of a caller's history ids of their own, with their results", async () => {
    const { sdk, model } = await startScripted(['ok']);
    const round = (...results) => [
      {
        role: 'assistant',
        content: null,
        tool_calls: results.map(() => ({ id: 'call_0', function: { name: 't', arguments: '' } })),
      },
      ...results.map((content) => ({ role: 'tool', tool_call_id: 'call_0', content })),
    ];
    await sdk.generate({ messages: [...ask().messages, ...round('a'), ...round('b', 'c')] });
    const ids = model.requests[0].entries.flatMap(({ role, content }) =>
      role === 'assistant' ? content.map(({ id }) => id) : [],
    );
    expect(new Set(ids).size).toBe(3);
    expect(resultsSeen(model).map(({ callId, content }) => [callId, content])).toEqual(
      ids.map((id, index) => [id, 'abc'[index]]),
    );
  });

  it('carries reasoning through a returned message, until the caller edits it', async () => {
    const { sdk, model } = await startScripted([{ reasoning: 'Hmm', text: 'A' }, 'B', 'C']);
    const [reply] = JSON.parse(JSON.stringify((await sdk.generate(ask())).messages));
    await sdk.generate({ messages: [reply] });
    await sdk.generate({ messages: [{ ...reply, content: 'Edited' }] });
    expect(model.requests.slice(1).map(({ entries }) => entries[0].content.map(({ text }) => text))).toEqual([
      ['Hmm', 'A'],
      ['Edited'],
    ]);
  });

  it.each([
    [{}],
    [{ messages: [] }],
    [{ messages: [{ role: 'robot', content: '' }] }],
    [{ messages: [{ role: 'user', content: [{ type: 'video' }] }] }],
    [ask({ maxToolRounds: -1 })],
  ])('refuses the request %j', async (request) => {
    await expect((await startScripted([])).sdk.generate(request)).rejects.toMatchObject({
      code: 'INVALID_REQUEST_ERROR',
    });
  });
});

describe('a bad call goes back to the model and never runs', () => {
  const parameters = {
    type: 'object',
    properties: { order: { enum: ['newest', 'oldest'] } },
    additionalProperties: false,
  };
  it.each([
    ['malformed JSON', calling('find', '{"order": "new'), /not valid JSON/],
    ['not an object', calling('find', '[1]'), /must be a JSON object/],
    ['endless nesting', calling('find', `{"order":${'['.repeat(50_000)}${']'.repeat(50_000)}}`), /nest more than/],
    ['off the schema', calling('find', { order: 'newst' }), /"order" cannot be "newst". Did you mean "newest"/],
    ['an unknown tool', calling('fnd'), /no tool "fnd". Did you mean "find"/],
    ['cut inside its arguments', { ...calling('find', '{"or'), finishReason: 'length' }, /cut off/],
    ['cut before its arguments', { ...calling('find', ''), finishReason: 'length' }, /cut off/],
  ])('when it is %s', async (_title, reply, message) => {
    let ran = false;
    const { sdk, model } = await startScripted([reply, 'Sorry'], {
      customTools: [tool('find', () => (ran = true), { parameters })],
    });
    expect((await sdk.generate('Go')).content).toBe('Sorry');
    expect([ran, resultsSeen(model)]).toMatchObject([
      false,
      [{ isError: true, content: expect.stringMatching(message) }],
    ]);
  });
});

describe('model failures', () => {
  it('keep their class, and others become a ProviderError', async () => {
    const { sdk } = await startScripted(
      [{ error: new AuthenticationError('No') }, { error: new Error('Odd') }, { finishReason: 'error' }],
      { retry: { maxRetries: 0 } },
    );
    expect(await failureOf(sdk.generate('a'))).toBeInstanceOf(AuthenticationError);
    expect(await failureOf(collect(sdk.stream(ask())))).toBeInstanceOf(ProviderError);
    expect(await failureOf(sdk.generate('c'))).toBeInstanceOf(ProviderError);
  });

  it('never run the calls of the reply that broke', async () => {
    let ran = false;
    const { sdk } = await startScripted([{ ...calling('t'), error: new Error('Cut') }], {
      customTools: [tool('t', () => (ran = true))],
    });
    expect([(await failureOf(sdk.generate('Go'))).messages, ran]).toEqual([[], false]);
  });

  it('can be answered by a modelError tap with another model, for the rest of the run', async () => {
    const fallback = tapping('modelError', ({ attempt }) => attempt === 1 && { retry: true, model: 'spare' });
    const { sdk, model } = await startScripted([{ error: new AuthenticationError('No') }, calling('t'), 'ok'], {
      plugins: [fallback],
    });
    await sdk.generate('Go');
    expect(model.requests.map((request) => request.model)).toEqual(['scripted', 'spare', 'spare']);
  });
});

describe('abort', () => {
  function witness() {
    const seen = { entries: [], ends: [], events: [] };
    const watching = plugin('witness', (ctx) => {
      ctx.tap('entryCommit', (entry) => seen.entries.push(entry));
      ctx.tap('runEnd', ({ status }) => seen.ends.push(status));
      ctx.tap('event', ({ type }) => seen.events.push(type));
    });
    return { seen, watching };
  }

  it('rejects although a tool ignores the signal, and gives every call one result', async () => {
    const controller = new AbortController();
    const { seen, watching } = witness();
    const calls = ['hang', 'quick', 'hang', 'queued'].map((name) => ({ name }));
    let [hanging, queuedRan] = [0, false];
    const hang = tool('hang', () => (++hanging === 2 && setImmediate(() => controller.abort('enough')), never()));
    const customTools = [hang, tool('quick'), tool('queued', () => (queuedRan = true))];
    const { sdk } = await startScripted([{ calls }], {
      customTools,
      plugins: [watching],
      tools: { maxConcurrentCalls: 2 },
    });

    const error = await failureOf(sdk.generate(ask({ signal: controller.signal })));
    expect(error).toBeInstanceOf(AbortError);
    expect([error.name, error.cause, queuedRan, seen.ends]).toEqual(['AbortError', 'enough', false, ['aborted']]);
    expect(seen.entries.slice(1).map(({ callId }) => callId)).toEqual(seen.entries[0].content.map(({ id }) => id));
    expect(error.messages.slice(1).map(({ content }) => content.slice(0, 9))).toEqual([
      'This call',
      'ok',
      'This call',
      'This call',
    ]);
    expect(seen.events.filter((type) => type === 'tool_end')).toHaveLength(4);
    expect(seen.events.at(-1)).toBe('run_end');
  });

  it.each([
    'runPrepare',
    'runStrategy',
    'toolsPermit',
    'history',
    'modelRequest',
    'modelResponse',
    'toolInput',
    'toolGuard',
    'approvalAsk',
    'toolResult',
  ])('rejects while a %s tap hangs', async (hook) => {
    const controller = new AbortController();
    const { seen, watching } = witness();
    const plugins = [watching, tapping(hook, () => (controller.abort(), never()))];
    const policy = hook === 'approvalAsk' ? { effects: { undeclared: 'ask' } } : {};
    const { sdk } = await startScripted([calling('t')], { customTools: [tool('t')], plugins, policy });
    expect((await failureOf(sdk.generate(ask({ signal: controller.signal })))).name).toBe('AbortError');
    expect([[], ['assistant', 'tool']]).toContainEqual(seen.entries.map(({ role }) => role));
    expect(seen.ends).toEqual(['aborted']);
  });

  it('calls no model when the signal is aborted already', async () => {
    const { sdk, model } = await startScripted(['no']);
    await expect(sdk.generate(ask({ signal: AbortSignal.abort() }))).rejects.toMatchObject({ name: 'AbortError' });
    await expect(collect(sdk.stream(ask({ signal: AbortSignal.abort() })))).rejects.toMatchObject({
      name: 'AbortError',
    });
    expect(model.requests).toEqual([]);
  });

  it('follows from leaving the stream, before the call that was just shown runs', async () => {
    const { seen, watching } = witness();
    let ran = false;
    const { sdk } = await startScripted([calling('t')], {
      customTools: [tool('t', () => (ran = true))],
      plugins: [watching],
    });
    for await (const chunk of sdk.stream(ask())) {
      await new Promise((resolve) => setTimeout(resolve, 30));
      if (chunk.tool_calls) break;
    }
    expect([ran, seen.ends]).toEqual([false, ['aborted']]);
  });

  it('follows from disconnect', async () => {
    const asked = gate();
    const { sdk } = await startScripted(() => (asked.open(), never()));
    const failure = failureOf(sdk.generate('Go'));
    await asked;
    await sdk.disconnect();
    expect((await failure).name).toBe('AbortError');
    await expect(sdk.generate('Again')).rejects.toMatchObject({ code: 'RUNTIME_STOPPED' });
  });
});

describe('hooks of a run', () => {
  it('fail the run when an entry cannot be stored, before its call runs', async () => {
    let ran = false;
    const store = tapping('entryCommit', () => Promise.reject(new Error('disk full')));
    const { sdk } = await startScripted([calling('t')], {
      customTools: [tool('t', () => (ran = true))],
      plugins: [store, tapping('log', () => {})],
    });
    await expect(sdk.generate('Go')).rejects.toThrow('"on-entryCommit" failed in the entryCommit hook: disk full');
    expect(ran).toBe(false);
  });

  it('let a strategy run children that share usage and never gain tools', async () => {
    const strategy = plugin('twice', (ctx) => {
      ctx.tap('toolsPermit', (tools, run) =>
        run.parent ? [...run.items('tools').values()] : tools.filter(({ name }) => name === 'a'),
      );
      ctx.tap('runStrategy', async (_settings, run) => {
        if (run.parent) return undefined;
        await run.spawn({ entries: run.entries });
        return run.spawn({ entries: run.entries, settings: { mode: null } });
      });
    });
    const { sdk, model } = await startScripted(['one', 'two'], {
      customTools: [tool('a'), tool('b')],
      plugins: [strategy],
    });
    expect(await sdk.generate('Go')).toMatchObject({ content: 'two', usage: { total_tokens: 30 } });
    expect(model.requests.map(({ tools }) => tools.map(({ name }) => name))).toEqual([['a'], ['a']]);
  });
});

describe('the end of a run', () => {
  it('leaves a child that nobody awaited within reach of disconnect', async () => {
    const asked = gate();
    let child;
    const background = tool('background', (_args, { run }) => {
      child = failureOf(run.spawn({ entries: [{ role: 'user', content: [{ type: 'text', text: 'Child' }] }] }));
      return asked;
    });
    const wait = () => {
      asked.open();
      return never();
    };
    const { sdk } = await startScripted([calling('background'), wait, 'Done.'], { plugins: [background] });
    await sdk.generate('Go');
    await sdk.disconnect();
    expect(await child).toBeInstanceOf(AbortError);
  });

  it('comes after an abort, and disconnect ends, although a tap and a clean-up are stuck', async () => {
    const abort = new AbortController();
    const errors = [];
    const stuck = plugin('stuck', (ctx) => {
      ctx.tap('log', ({ message }) => errors.push(message));
      ctx.tap('entryCommit', (_entry, run) => {
        run.session.state('pool', () => 1, never);
        abort.abort();
        return never();
      });
    });
    const { sdk } = await startScripted(['Hello'], { plugins: [stuck] });
    expect(await failureOf(sdk.generate(ask({ signal: abort.signal })))).toBeInstanceOf(AbortError);
    expect(errors).toEqual([expect.stringContaining('entryCommit did not finish')]);
    await sdk.disconnect();
  }, 60_000);
});

describe('a waterfall tap that returns only some fields', () => {
  it('cannot take a run out of its mode', async () => {
    const { sdk } = await startScripted(['Hi'], { plugins: [tapping('runPrepare', () => ({ model: 'other' }))] });
    sdk.setMode('chat');
    expect((await failureOf(sdk.generate('Go'))).message).toMatch(/"on-runPrepare" failed .* without "mode"/);
  });

  it('cannot turn a failure into a success', async () => {
    const plugins = [
      tool('broken', () => Promise.reject(new Error('No'))),
      tapping('toolResult', () => ({ content: 'x' })),
    ];
    const { sdk } = await startScripted([], { plugins });
    expect(await sdk.callTool('broken')).toEqual({ isError: true, content: expect.stringContaining('"isError"') });
  });
});

describe('a wrong shape', () => {
  it.each([
    [{ generate: async () => 'text' }, /"generate" must resolve to an object/],
    [{ defaultModel: () => 'm', async stream() {} }, /"stream" must resolve to \{ finishReason \}/],
  ])('from a provider is an error that says what to return', async (provider, message) => {
    const { sdk } = await startScripted([], { plugins: [{ name: 'own', ...provider }] });
    expect((await failureOf(sdk.generate('Go', 'own'))).message).toMatch(message);
  });

  it("in a request's tools is refused", async () => {
    const { sdk } = await startScripted([]);
    expect((await failureOf(sdk.generate(ask({ tools: [tool('a')] })))).message).toContain('customTools');
  });
});

describe('false from a tap of a bail hook', () => {
  const passing = (hook) => tapping(hook, () => false, { stage: -2000 });

  it('passes every hook of a run on', async () => {
    const plugins = ['runStrategy', 'modelError', 'toolGuard', 'toolExecute'].map(passing);
    const script = [() => Promise.reject(new ConnectionError('Down')), calling('t'), 'Done.'];
    const { sdk } = await startScripted(script, { plugins, customTools: [tool('t')] });
    expect(await sdk.generate('Go')).toMatchObject({ content: 'Done.', tool_calls: [{ result: 'ok' }] });
  });

  it("passes a plugin's own hook on, and is its result only if nobody answers", async () => {
    const own = plugin(
      'own',
      (ctx) => {
        ctx.tap('pick', (word) => word === 'b' && 'Found');
        ctx.add(
          'tools',
          tool('pick', ({ word }, { run }) => run.call('pick', word)),
        );
      },
      { hooks: { pick: 'bail' } },
    );
    const { sdk } = await startScripted([], { plugins: [own, passing('pick')] });
    expect((await sdk.callTool('pick', { word: 'b' })).content).toBe('Found');
    expect((await sdk.callTool('pick', { word: 'c' })).content).toBe('false');
  });
});

it('keeps the order of tools that declare no effects, if told to', async () => {
  const log = [];
  const slow = tool('t', async ({ n }) => (log.push(`+${n}`), await new Promise(setImmediate), log.push(`-${n}`)));
  const calls = [1, 2].map((n) => ({ name: 't', arguments: { n } }));
  const { sdk } = await startScripted([{ calls }, 'ok'], { customTools: [slow], tools: { undeclaredInOrder: true } });
  await sdk.generate('Go');
  expect(log).toEqual(['+1', '-1', '+2', '-2']);
});
