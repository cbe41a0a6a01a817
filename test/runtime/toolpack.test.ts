import { describe, expect, it } from '@jest/globals';
import {
  AIClient,
  createMode,
  createToolProject,
  InvalidRequestError,
  ProviderAdapter,
  ProviderError,
  RateLimitError,
  SDKError,
} from 'toolpack-runtime';
import { scripted } from 'toolpack-runtime/testing';
import { afterTest, calling, folder, gate, start, startScripted, tool } from '../support/runtime.js';

const details = {
  name: 'weather',
  displayName: 'Weather',
  version: '1.0.0',
  description: 'Forecasts',
  category: 'weather',
};
const shownIn = (request) => request.tools.map(({ name }) => name);

describe('modes', () => {
  const customTools = [
    tool('fs.read', undefined, { category: 'filesystem' }),
    tool('fs.write', undefined, { category: 'filesystem' }),
    tool('web.get', undefined, { category: 'network' }),
    tool('db.query', undefined, { category: 'database' }),
  ];
  const mode = (settings) => createMode({ name: 'own', displayName: 'Own', systemPrompt: 'Be own.', ...settings });

  it('fill in their defaults', () => {
    expect(mode()).toMatchObject({
      description: 'Own',
      allowedTools: [],
      blockedToolCategories: [],
      blockAllTools: false,
    });
  });

  it.each([
    [{}, ['fs.read', 'fs.write', 'web.get', 'db.query']],
    [
      { allowedToolCategories: ['filesystem'], allowedTools: ['db.query'], blockedTools: ['fs.write'] },
      ['fs.read', 'db.query'],
    ],
    [{ allowedTools: ['fs.read', 'web.get'], blockedToolCategories: ['filesystem'] }, ['web.get']],
    [{ allowedTools: ['fs.read'], blockAllTools: true }, []],
  ])('with %j show %j', async (settings, shown) => {
    const { sdk, model } = await startScripted(['ok'], {
      customTools,
      customModes: [mode(settings)],
      defaultMode: 'own',
    });
    await sdk.generate('Go');
    expect(shownIn(model.requests[0])).toEqual(shown);
  });

  it('refuse a tool that was not shown, to the model and to callTool', async () => {
    const { sdk } = await startScripted([calling('fs_write'), 'ok'], { customTools, defaultMode: 'chat' });
    const refusal = '"fs.write" is not permitted in mode "chat".';
    expect((await sdk.generate('Go')).tool_calls[0].result).toBe(refusal);
    expect(await sdk.callTool('fs.write')).toEqual({ content: refusal, isError: true });
  });

  it('are set, cycled and registered', async () => {
    const sdk = await start();
    expect([sdk.getMode(), sdk.getActiveModeName()]).toEqual([null, null]);
    sdk.registerMode(mode());
    sdk.registerMode(mode({ displayName: 'Newer' }));
    expect([1, 2, 3, 4].map(() => sdk.cycleMode().name)).toEqual(['agent', 'chat', 'own', 'agent']);
    expect(sdk.setMode('own').displayName).toBe('Newer');
    expect(() => sdk.setMode('cat')).toThrow('Did you mean "chat"?');
    expect(() => sdk.registerMode({ name: 'bad' })).toThrow('"displayName" is required');
    expect(sdk.getModes().map(({ name }) => name)).toEqual(['agent', 'chat', 'own']);
  });

  it('stay with the run that began in them, and can be chosen for one request', async () => {
    const { sdk, model } = await startScripted(() => 'ok', {
      customTools,
      defaultMode: 'chat',
      customModes: [mode({ blockAllTools: true })],
    });
    const first = sdk.generate('Go');
    sdk.setMode('own');
    await first;
    await sdk.generate({ messages: [{ role: 'user', content: 'Go' }], mode: null });
    expect(model.requests.map(({ tools }) => tools.length)).toEqual([1, 4]);
  });

  it("put their prompt between the base prompt and the caller's, with overrides applied", async () => {
    const cwd = await folder();
    const { sdk, model } = await startScripted(['ok'], {
      cwd,
      customTools,
      systemPrompt: 'Base.',
      baseContext: { custom: 'Custom.' },
      customModes: [mode({ baseContext: { includeToolCategories: true } })],
      modeOverrides: { own: { systemPrompt: 'Overridden.', blockedTools: ['db.query'] } },
      defaultMode: 'own',
    });
    await sdk.generate({
      messages: [
        { role: 'system', content: 'Mine.' },
        { role: 'user', content: 'Go' },
      ],
    });
    const context = `Working directory: ${cwd}\nTool categories: filesystem, network\nCustom.`;
    expect(model.requests[0].system).toBe(`Base.\n\n${context}\n\nOverridden.\n\nMine.`);
  });

  it.each([
    [{ baseContext: false }],
    [{ disableBaseContext: true }],
    [{ baseContext: { includeWorkingDirectory: false } }],
  ])('leave the working directory out with %j', async (options) => {
    const { sdk, model } = await startScripted(['ok'], options);
    await sdk.generate('Go');
    expect(model.requests[0].system).toBe('');
  });
});

describe('tool projects', () => {
  it('load in both forms, and show in the registry', async () => {
    class Forecast {
      #text = 'sunny';
      name = 'weather.forecast';
      description = 'Forecast';
      parameters = { type: 'object' };
      execute() {
        return this.#text;
      }
    }
    const made = createToolProject({ key: 'weather', ...details, tools: [new Forecast()] });
    const written = {
      manifest: { key: 'skill', ...details, tools: ['skill.read'] },
      tools: [tool('skill.read', undefined, { category: 'custom' })],
    };
    const sdk = await start({ customTools: [made, written], knowledge: { toTool: () => tool('knowledge_search') } });
    const registry = sdk.getClient().getToolRegistry();

    expect(registry.getNames()).toEqual(['weather.forecast', 'skill.read', 'knowledge_search']);
    expect(registry.getCategories()).toEqual(['weather', 'custom']);
    expect(registry.getByCategory('custom')).toEqual([registry.get('skill.read')]);
    expect(registry.getSchemas()[0]).toMatchObject({ name: 'weather.forecast', parameters: { type: 'object' } });
    expect(registry.getProjects().map(({ name }) => name)).toEqual(['weather', 'skill', 'knowledge_search-tool']);
    expect((await sdk.callTool('weather.forecast')).content).toBe('sunny');
  });

  it('are checked', async () => {
    expect(() => createToolProject({ key: 'Bad Key', ...details, tools: [] })).toThrow('lower case');
    const needy = createToolProject({ key: 'needy', ...details, tools: [], dependencies: { 'no-such-pkg': '^1' } });
    await expect(start({ customTools: [needy] })).rejects.toMatchObject({ code: 'PLUGIN_PACKAGE_MISSING' });
    const twice = createToolProject({ key: 'twice', ...details, tools: [tool('a'), tool('a')] });
    await expect(start({ customTools: [twice] })).rejects.toThrow('adds "a" to tools twice');
  });

  it('give way to a registered tool, which a run sees from its next round', async () => {
    const [entered, resume] = [gate(), gate()];
    const { sdk } = await startScripted([calling('t'), calling('t'), 'ok'], {
      customTools: [tool('t', async () => (entered.open(), await resume, 'old'))],
    });
    const running = sdk.generate('Go');
    await entered;
    sdk
      .getClient()
      .getToolRegistry()
      .register(tool('t', () => 'new'));
    resume.open();
    expect((await running).tool_calls.map(({ result }) => result)).toEqual(['old', 'new']);
  });
});

it('emits tool events, and survives a listener that throws', async () => {
  const script = [calling('good', { a: 1 }), calling('bad'), 'ok'];
  const { sdk } = await startScripted(script, {
    customTools: [tool('good', () => 'x'.repeat(300))],
    logging: { enabled: true },
  });
  const seen = [];
  for (const name of ['tool:started', 'tool:completed', 'tool:failed', 'tool:log'])
    sdk.getClient().on(name, (event) => seen.push(event));
  sdk.getClient().on('tool:log', () => JSON.parse(''));

  expect((await sdk.generate('Go')).content).toBe('ok');
  expect(seen).toMatchObject([
    { status: 'started', toolName: 'good', args: { a: 1 } },
    { status: 'completed', toolCallId: seen[0].toolCallId, result: 'x'.repeat(200), duration: expect.any(Number) },
    { status: 'success', name: 'good', arguments: { a: 1 }, result: 'x'.repeat(300), timestamp: expect.any(Number) },
    { status: 'started' },
    { status: 'failed', error: expect.stringContaining('no tool "bad"') },
    { status: 'error' },
  ]);
});

describe('a ProviderAdapter', () => {
  class Adapter extends ProviderAdapter {
    name = 'own';
    requests = [];
    closed = false;
    getDisplayName = () => 'Own';
    getModels = async () => [{ id: 'own-1', displayName: 'One', capabilities: {} }];
    async generate(request) {
      this.requests.push(request);
      const last = request.messages.at(-1);
      const usage = { prompt_tokens: 2, total_tokens: 3 };
      if (last.role === 'tool' || !request.tools) return { content: `Saw ${last.content}`, usage };
      return {
        content: null,
        tool_calls: [{ id: '1', name: 'a.b', arguments: { n: 1 } }],
        finish_reason: 'tool_calls',
        usage,
      };
    }
    embed = async ({ input }) => ({ embeddings: input.map((text) => [text.length]) });
    async disconnect() {
      this.closed = true;
    }
  }

  it('takes part in the tool loop in the shapes of the Toolpack API', async () => {
    const adapter = new Adapter();
    const sdk = await start({ customProviders: [adapter], customTools: [tool('a.b')], baseContext: false });
    expect(await sdk.generate({ messages: [{ role: 'user', content: 'Go' }], max_tokens: 9 })).toMatchObject({
      content: 'Saw ok',
      usage: { prompt_tokens: 4, completion_tokens: 2 },
    });
    expect(adapter.requests[1]).toMatchObject({
      model: 'own-1',
      max_tokens: 9,
      tools: [{ type: 'function', function: { name: 'a.b' } }],
      messages: [
        { content: 'Go' },
        { tool_calls: [{ id: '1', function: { arguments: '{"n":1}' } }] },
        { tool_call_id: '1' },
      ],
    });
    await sdk.disconnect();
    expect(adapter.closed).toBe(true);
  });

  it('streams through its own stream method', async () => {
    const adapter = Object.assign(new Adapter(), {
      async *stream() {
        yield* [{ delta: 'a' }, { delta: 'b', finish_reason: 'length' }];
      },
    });
    const chunks = [];
    for await (const chunk of (await start({ customProviders: [adapter] })).stream('Go')) chunks.push(chunk);
    expect(chunks).toMatchObject([{ delta: 'a' }, { delta: 'b' }, { finish_reason: 'length' }]);
  });

  it('is named by its key in a record, listed, chosen and asked for embeddings', async () => {
    const sdk = await start({ customProviders: { first: scripted(() => 'First'), second: new Adapter() } });
    expect((await sdk.generate('Hi')).content).toBe('First');
    expect((await sdk.generate('Hi', 'second')).content).toBe('Saw Hi');
    await expect(sdk.embed({ input: 'abc' })).rejects.toBeInstanceOf(InvalidRequestError);
    sdk.setProvider('second');
    expect((await sdk.embed({ input: 'abc' })).embeddings).toEqual([[3]]);
    expect((await sdk.listProviders())[1]).toMatchObject({ name: 'second', displayName: 'Own', type: 'custom' });
    expect(await sdk.listModels()).toMatchObject([{ id: 'own-1', provider: 'second' }]);
    expect(() => sdk.setProvider('secnd')).toThrow('Did you mean "second"?');
  });

  it('gets the configured model only as the default provider', async () => {
    const [a, b] = [new Adapter(), new Adapter()];
    const sdk = await start({ customProviders: { a, b }, provider: 'b', model: 'big' });
    await sdk.generate('Hi');
    await sdk.generate('Hi', 'a');
    expect([a.requests[0].model, b.requests[0].model]).toEqual(['own-1', 'big']);
  });

  it('serves an AIClient made on its own', async () => {
    const client = new AIClient({ cwd: await folder(), env: {}, customProviders: [new Adapter()] });
    afterTest(() => client.disconnect());
    client.getToolRegistry().register(tool('a.b', () => 'registered'));
    expect((await client.generate('Go')).content).toBe('Saw registered');
  });
});

it('recognises the errors of another installed copy, and only as what they are', async () => {
  const other = await import('../../dist/index.js');
  const error = new other.RateLimitError('Slow down', 3);
  class Own extends RateLimitError {}
  expect([RateLimitError, SDKError, ProviderError, Own].map((type) => error instanceof type)).toEqual([
    true,
    true,
    false,
    false,
  ]);
  expect(error).toMatchObject({ name: 'RateLimitError', code: 'RATE_LIMIT_ERROR', statusCode: 429, retryAfter: 3 });
  expect(new Own('Mine') instanceof Own).toBe(true);
});
