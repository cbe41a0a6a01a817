import { describe, expect, it } from '@jest/globals';
import { BasicTracerProvider, InMemorySpanExporter, SimpleSpanProcessor } from '@opentelemetry/sdk-trace-base';
import { ContextOverflowError } from 'toolpack-runtime';
import { mockServer, scripted } from 'toolpack-runtime/testing';
import { afterTest, calling, failureOf, gate, start, startScripted, tool } from '../support/runtime.js';

const ask = (more = {}, content = 'Go') => ({ messages: [{ role: 'user', content }], ...more });
const isSummary = (text) => text.includes('<events>');

describe('compaction', () => {
  const WINDOW = 4000;
  const page = tool('page', ({ n }) => `page ${n}: ${'lorem ipsum '.repeat(40)}`);

  it.each([
    ['anthropic', WINDOW, 500],
    ['openai-chat', WINDOW, 500],
    ['openai-chat', undefined, 100],
  ])(
    'keeps every request to %s valid, with a window of %s, for %i rounds',
    async (protocol, contextWindow, rounds) => {
      let [round, overflows, summaries] = [0, 0, 0];
      const server = await mockServer(protocol, ({ body }) => {
        const text = JSON.stringify(body);
        const inputTokens = Math.ceil(text.length / 4);
        if (inputTokens > WINDOW)
          return (
            overflows++, { failure: { status: 400, code: 'context_length_exceeded', message: 'prompt is too long' } }
          );
        if (isSummary(text)) return `Notes ${++summaries}`;
        if (!text.includes('Read every page') || (round > 0 && !text.includes(`page ${round}:`)))
          return 'I have lost track.';
        return {
          ...(round < rounds ? calling('page', { n: ++round }) : { text: 'Done.' }),
          usage: { inputTokens, outputTokens: 5 },
        };
      });
      afterTest(() => server.close());
      const sdk = await start({
        providers: { mock: { ...server.provider, model: 'mock', contextWindow } },
        customTools: [page],
      });

      const { content, messages } = await sdk.generate(ask({ maxToolRounds: 1000 }, 'Read every page'));
      expect([content, messages.length, server.refusals]).toEqual(['Done.', 2 * rounds + 1, []]);
      expect(overflows).toBe(contextWindow ? 0 : 1);
      expect(summaries).toBeGreaterThan(3);
      expect(summaries).toBeLessThan(rounds / 2);
    },
    180_000,
  );

  const history = (turns) =>
    Array.from({ length: 2 * turns + 1 }, (_, index) => ({
      role: index % 2 ? 'assistant' : 'user',
      content: `turn ${index} ${'語'.repeat(100)}`,
    }));
  function windowed(size, told = size) {
    const sizeOf = ({ system, entries }) => Buffer.byteLength(system + JSON.stringify(entries)) / 4;
    const reply = (request) =>
      sizeOf(request) > size
        ? { error: new ContextOverflowError('Too long') }
        : { text: 'ok', usage: { inputTokens: sizeOf(request), outputTokens: 1 } };
    return scripted(reply, { contextWindow: () => told });
  }
  const summariesOf = (model) => model.requests.map(({ entries }) => JSON.stringify(entries)).filter(isSummary);

  it('summarises a history of many windows in pieces, loses no turn, and does not pay for it twice', async () => {
    const model = windowed(2000);
    const sdk = await start({ plugins: [model] });
    const chunks = [];
    for await (const { delta } of sdk.stream({ messages: history(50) })) chunks.push(delta);
    const pieces = summariesOf(model);
    expect([chunks.join(''), pieces.length > 5]).toEqual(['ok', true]);
    const read =
      pieces.map((piece) => /<events>\\n(.*)\\n<\/events>/.exec(piece)[1]).join('') +
      JSON.stringify(model.requests.at(-1).entries);
    expect(read.match(/turn \d+ /g)).toHaveLength(101);

    await sdk.generate({ messages: history(51) });
    expect(summariesOf(model)).toHaveLength(pieces.length);
  });

  it('goes on from the last piece after a budget has stopped it', async () => {
    const [steady, stopped] = [windowed(2000), windowed(2000)];
    await (await start({ plugins: [steady] })).generate({ messages: history(50) });
    const sdk = await start({ plugins: [stopped], budget: { tokens: 2500 } });
    const attempt = () => sdk.generate({ messages: history(50) }).catch((error) => error);
    const endings = [];
    while (endings.length < 20 && endings.at(-1) !== 'ok')
      endings.push(await attempt().then((end) => end.code ?? end.content));
    expect([endings[0], endings.at(-1)]).toEqual(['BUDGET_EXCEEDED', 'ok']);
    expect(summariesOf(stopped)).toEqual(summariesOf(steady).slice(0, summariesOf(stopped).length));
  });

  it('can be asked for, with a hint, and holds for later requests', async () => {
    const { sdk, model } = await startScripted(['The port is 8080.', 'ok']);
    const { content, messages } = await sdk.generate({ messages: history(5).slice(0, -1), compact: 'the port' });
    expect([content, messages, model.requests[0].system]).toEqual([
      'The port is 8080.',
      [],
      expect.stringContaining('wants this kept: the port'),
    ]);
    await sdk.generate({ messages: history(5) });
    expect(JSON.stringify(model.requests[1].entries).match(/turn \d+|8080/g)).toEqual([
      'turn 8',
      '8080',
      'turn 9',
      'turn 10',
    ]);
  });

  it('shrinks its own pieces when the window is smaller than it was told', async () => {
    expect((await (await start({ plugins: [windowed(1000, 8000)] })).generate({ messages: history(50) })).content).toBe(
      'ok',
    );
  });

  it('cuts a result that cannot fit, with a note', async () => {
    const model = scripted([calling('big'), 'Notes', 'ok'], { contextWindow: () => 1000 });
    await (await start({ plugins: [model], customTools: [tool('big', () => 'x'.repeat(10_000))] })).generate('Go');
    expect(model.requests.at(-1).entries.at(-1)).toMatchObject({
      role: 'tool',
      content: expect.stringMatching(/^x{1000,3200}\n\[Cut to fit/),
    });
  });

  it('throws the overflow when one message is too large, or when it is off', async () => {
    const sdk = await start({ plugins: [windowed(2000)] });
    expect(await failureOf(sdk.generate('x'.repeat(50_000)))).toBeInstanceOf(ContextOverflowError);
    expect(
      await failureOf(sdk.generate({ messages: [...history(2), { role: 'user', content: 'x'.repeat(50_000) }] })),
    ).toBeInstanceOf(ContextOverflowError);
    const off = await start({ plugins: [windowed(2000)], compaction: { enabled: false } });
    expect(await failureOf(off.generate({ messages: history(50) }))).toBeInstanceOf(ContextOverflowError);
  });
});

describe('calls that go round in circles', () => {
  const cycling =
    (names) =>
    ({ entries, tools }) =>
      tools.length > 0 ? calling(names[((entries.length - 1) / 2) % names.length]) : 'Stuck.';
  it.each([
    ['a', 6],
    ['ab', 6],
    ['abc', 9],
    ['aabc', 12],
  ])('in the pattern %s end after %i rounds', async (pattern, rounds) => {
    const { sdk } = await startScripted(cycling(pattern), { customTools: [...'abc'].map((name) => tool(name)) });
    const { limit_reached, tool_calls, content } = await sdk.generate(ask({ maxToolRounds: 50 }));
    expect([limit_reached, tool_calls.length, content]).toEqual(['maxRepeats', rounds, 'Stuck.']);
  });

  it('go on while their results change, or when the stop is off', async () => {
    let polls = 0;
    for (const options of [
      { customTools: [tool('a', () => polls++)] },
      { customTools: [tool('a')], tools: { maxRepeats: 0 } },
    ]) {
      const { sdk } = await startScripted(cycling('a'), options);
      expect((await sdk.generate(ask({ maxToolRounds: 15 }))).limit_reached).toBe('maxToolRounds');
    }
  });
});

describe('a budget', () => {
  const spending =
    (cost) =>
    ({ entries }) => ({ ...calling('t', { n: entries.length }), usage: { inputTokens: 10, outputTokens: 0, cost } });
  it.each([
    [{ budget: { tokens: 25 } }, {}, 0, 3, 'BUDGET_EXCEEDED'],
    [{ budget: { tokens: 25 } }, { budget: { cost: 1 } }, 0.25, 4, 'BUDGET_EXCEEDED'],
    [{ budget: { cost: 1 } }, {}, undefined, 1, 'BUDGET_UNENFORCEABLE'],
  ])('of %j, with %j on the request, stops the run', async (options, request, cost, calls, code) => {
    const { sdk, model } = await startScripted(spending(cost), { ...options, customTools: [tool('t')] });
    const error = await failureOf(sdk.generate(ask(request)));
    expect([error.code, model.requests.length, error.messages.length]).toEqual([code, calls, 2 * calls]);
  });
});

describe('Task', () => {
  const task = (prompt = 'Sub job') => calling('Task', { description: 'job', prompt });
  const plugins = ['task-tools'];

  it('runs a sub-agent that sees only its prompt, whose report and usage come back', async () => {
    const { sdk, model } = await startScripted([task(), calling('t'), 'Report.', 'Done.'], {
      plugins,
      customTools: [tool('t')],
    });
    const chunks = [];
    for await (const chunk of sdk.stream('Secret main job')) chunks.push(chunk);
    expect([chunks.map(({ delta }) => delta).join(''), chunks.at(-1).usage.total_tokens]).toEqual(['Done.', 60]);
    expect(JSON.stringify(model.requests[1])).not.toContain('Secret');
    expect(model.requests[3].entries.at(-1).content).toBe('Report.');
  });

  it('nests three deep', async () => {
    const { sdk, model } = await startScripted(
      ({ entries }) => (entries.length === 1 ? task() : entries.at(-1).content),
      { plugins },
    );
    expect([(await sdk.generate('Go')).content, model.requests.length]).toEqual([
      expect.stringContaining('at most 3 deep'),
      8,
    ]);
  });

  it('inherits the mode and the policy', async () => {
    const customTools = [tool('blocked'), tool('writer', undefined, { effects: ['write'] })];
    const customModes = [{ name: 'm', displayName: 'M', systemPrompt: '', blockedTools: ['blocked'] }];
    const script = [task(), { calls: [{ name: 'blocked' }, { name: 'writer' }] }, 'Could not.', 'Done.'];
    const { sdk } = await startScripted(script, {
      plugins,
      customTools,
      customModes,
      security: { allowFileWrite: false },
    });
    expect((await sdk.generate(ask({ mode: 'm' }))).tool_calls.map(({ isError }) => isError)).toEqual([
      false,
      true,
      true,
    ]);
  });

  it("spends its parent's budget", async () => {
    const script = ({ entries, system }) =>
      system.includes('sub-agent') ? calling('t', { n: entries.length }) : task();
    const { sdk, model } = await startScripted(script, { plugins, customTools: [tool('t')], budget: { tokens: 45 } });
    expect([(await failureOf(sdk.generate('Go'))).code, model.requests.length]).toEqual(['BUDGET_EXCEEDED', 3]);
  });

  it('ends before its parent on abort', async () => {
    const [controller, asked, ends] = [new AbortController(), gate(), []];
    const { sdk } = await startScripted([task(), () => new Promise(asked.open)], { plugins });
    sdk.on('event', ({ type, parentId, runId, status }) =>
      type === 'run_start' ? parentId && ends.push(runId) : status && ends.push(runId, status),
    );
    const failure = failureOf(sdk.generate(ask({ signal: controller.signal })));
    await asked;
    controller.abort();
    expect([(await failure).name, ends]).toEqual([
      'AbortError',
      [ends[0], ends[0], 'aborted', expect.any(String), 'aborted'],
    ]);
  });
});

it('traces cached and reasoning tokens under the names of the conventions', async () => {
  const exporter = new InMemorySpanExporter();
  const tracerProvider = new BasicTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] });
  const usage = { inputTokens: 9, outputTokens: 8, cachedTokens: 3, cacheWriteTokens: 2, reasoningTokens: 5 };
  const { sdk } = await startScripted([{ text: 'Hi', usage }], {
    plugins: [{ use: 'tracing', config: { tracerProvider } }],
  });
  await sdk.generate('Hello');
  const attributes = {
    'gen_ai.usage.cache_read.input_tokens': 3,
    'gen_ai.usage.cache_write.input_tokens': 2,
    'gen_ai.usage.reasoning.output_tokens': 5,
  };
  expect(exporter.getFinishedSpans()).toMatchObject([{ attributes }, { attributes }]);
});

it('traces a run as a tree of GenAI spans, without content', async () => {
  const exporter = new InMemorySpanExporter();
  const tracerProvider = new BasicTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] });
  const script = [calling('Task', { description: 'd', prompt: 'private' }), calling('missing'), 'private', 'private'];
  const { sdk } = await startScripted(script, {
    plugins: ['task-tools', { use: 'tracing', config: { tracerProvider } }],
  });
  await sdk.generate('private');

  const spans = exporter.getFinishedSpans();
  const depthOf = (span) =>
    span ? 1 + depthOf(spans.find((other) => other.spanContext().spanId === span.parentSpanContext?.spanId)) : 0;
  expect(spans.map((span) => `${depthOf(span)} ${span.name}`)).toEqual([
    ...['2 chat scripted', '3 chat scripted', '3 execute_tool missing', '3 chat scripted', '2 invoke_agent'],
    ...['2 execute_tool Task', '2 chat scripted', '1 invoke_agent'],
  ]);
  expect(spans[2]).toMatchObject({
    status: { code: 2 },
    attributes: { 'error.type': 'unknown_tool', 'gen_ai.tool.name': 'missing' },
  });
  expect(spans.at(-1).attributes).toMatchObject({
    'gen_ai.provider.name': 'scripted',
    'gen_ai.usage.input_tokens': 40,
  });
  expect(JSON.stringify(spans.map(({ attributes }) => attributes))).not.toContain('private');
});
