import { inspect } from 'node:util';
import { describe, expect, it } from '@jest/globals';
import { detectProvider } from '../../sdk/built-ins/providers.js';
import { calling, failureOf, folder, start, tapping, tool } from '../support/runtime.js';
import { connect, KEY, listen, mock, PNG, sse, user, weather } from './support.js';

const thinkAndCall = { reasoning: 'Private thought', ...calling('weather.get', { city: 'Oslo' }) };

/** The provider itself, as another plugin sees it. */
async function providerOf(target, settings) {
  let provider;
  const spy = tapping('modelRequest', (_, run) => {
    provider = run.items('providers').get('it');
  });
  await (await connect(target, ['Hi'], { plugins: [spy], settings })).sdk.generate('Hi');
  return provider;
}

describe('keys and addresses', () => {
  it.each([
    ['openai (chat)', 'OPENAI_API_KEY'],
    ['openai (chat)', 'TOOLPACK_OPENAI_KEY'],
    ['anthropic', 'ANTHROPIC_API_KEY'],
    ['gemini', 'GOOGLE_GENERATIVE_AI_KEY'],
    ['gemini', 'TOOLPACK_GEMINI_KEY'],
    ['mistral', 'MISTRAL_API_KEY'],
  ])('%s reads %s', async (target, variable) => {
    const { type, baseUrl } = (await mock(target, ['Hi'])).provider;
    const sdk = await start({ provider: type, baseUrl: `${baseUrl}/`, env: { [variable]: `${KEY}\r` } });
    expect((await sdk.generate('Hi')).content).toBe('Hi');
  });

  it('names the variable when a key is missing', async () => {
    const { name, message } = await failureOf(start({ provider: 'anthropic' }));
    expect([name, message]).toEqual(['AuthenticationError', expect.stringContaining('ANTHROPIC_API_KEY')]);
  });

  it.each(['openai (chat)', 'anthropic'])("keeps the vendor's key from another server (%s)", async (target) => {
    const env = { OPENAI_API_KEY: KEY, ANTHROPIC_API_KEY: KEY };
    const { sdk, server } = await connect(target, ['Hi'], { env, server: { apiKey: undefined } });
    await sdk.generate('Hi');
    expect(Object.keys(server.requests[0].headers).filter((name) => /authorization|key/.test(name))).toEqual([]);
  });

  it.each(['openai (chat)', 'gemini', 'ollama'])('keeps a refused key out of the whole error (%s)', async (target) => {
    const { sdk } = await connect(target, [], { settings: { apiKey: `wrong-${KEY}`, embeddingModel: 'any' } });
    for (const attempt of [() => sdk.generate('Hi'), () => sdk.embed({ input: 'a' })]) {
      const error = await failureOf(attempt());
      expect(error.name).toBe('AuthenticationError');
      expect(inspect([error, error.stack, error.cause], { depth: 9 })).not.toContain(KEY);
    }
  });

  it('names a stray character in a key', async () => {
    const connecting = connect('gemini', [], { settings: { apiKey: `“${KEY}”` } });
    expect((await failureOf(connecting.then(({ sdk }) => sdk.generate('Hi')))).message).toContain('curly quote');
  });

  it('refuses a base URL without a scheme', async () => {
    expect((await failureOf(start({ provider: 'openai', baseUrl: 'localhost:8080' }))).message).toContain(
      'providers.openai.baseUrl',
    );
  });

  it("uses Responses on OpenAI's own host", async () => {
    const { baseUrl } = (await mock('openai (responses)', ['Hi'])).provider;
    const toMock = (url, init) => fetch(baseUrl + url.slice('https://api.openai.com/v1'.length), init);
    const sdk = await start({ providers: { openai: { apiKey: KEY, fetch: toMock } } });
    expect((await sdk.generate('Hi')).content).toBe('Hi');
    expect(await sdk.listModels()).toContainEqual(expect.objectContaining({ id: 'gpt-4.1', contextWindow: 1_047_576 }));
  });

  it('detects a key first, and then an Ollama that has models', async () => {
    const hostOf = async (models) =>
      new URL((await mock('ollama', [], { apiKey: undefined, models })).provider.baseUrl).host;
    const OLLAMA_HOST = await hostOf({ mock: [] });
    expect(await detectProvider({ OLLAMA_HOST, OPENAI_API_KEY: ' ', XAI_API_KEY: KEY })).toBe('xai');
    expect(await detectProvider({ OLLAMA_HOST })).toBe('ollama');
    expect(await detectProvider({ OLLAMA_HOST: await hostOf({}) })).toBeUndefined();
  });
});

describe('reasoning', () => {
  it.each([
    ['openai (responses)', /"encrypted_content":"\w+"/],
    ['anthropic', /"thinking":"Private thought","signature":"\w+/],
    ['gemini', /"thoughtSignature":"[0-9a-f]{24}"/],
    ['deepseek', /"reasoning_content":"Private thought"/],
    ['openrouter', /"reasoning_details":\[\{/],
  ])('%s gets it back, and only on the model that made it', async (target, replayed) => {
    const { sdk, sent } = await connect(target, [thinkAndCall, 'Sunny', 'Yes'], { customTools: [weather] });
    const { messages } = await sdk.generate('Weather?');
    expect(sent()).toMatch(replayed);
    await sdk.generate({ model: 'another', messages: [user('Weather?'), ...messages, user('Sure?')] });
    expect(sent()).not.toMatch(replayed);
    expect(sent()).not.toContain('Private');
  });

  it.each([
    ['openai (responses)', '"reasoning":{"effort":"low"'],
    ['xai', '"reasoning_effort":"low"'],
    ['anthropic', '"output_config":{"effort":"low"}'],
    ['anthropic (4.5)', '"budget_tokens":2048'],
    ['gemini', '"thinkingLevel":"LOW"'],
    ['gemini (2.5)', '"thinkingBudget":2048'],
    ['ollama', '"think":"low"'],
  ])('%s is told the effort', async (target, field) => {
    const { sdk, sent } = await connect(target, ['Hi'], { settings: { reasoningEffort: 'low' } });
    await sdk.generate('Hi');
    expect(sent()).toContain(field);
  });

  it.each(['none', 'minimal'])('lets Claude 5 outlive a new prompt at the effort %s', async (reasoningEffort) => {
    const script = [{ reasoning: 'Hm', text: 'Hi' }, 'Yes'];
    const { sdk, sent } = await connect('anthropic', script, { settings: { reasoningEffort } });
    const { messages } = await sdk.generate('Hi');
    await sdk.generate({ messages: [{ role: 'system', content: 'Be brief' }, user('Hi'), ...messages, user('Sure?')] });
    expect(sent()).toContain('"effort":"low"');
  });

  it('replays Responses items in their order, though they finished out of it', async () => {
    const reasoning = { type: 'reasoning', id: 'rs_1', encrypted_content: 'whole' };
    const call = { type: 'function_call', id: 'fc_1', call_id: 'c', name: 'step', arguments: '{}', namespace: 'n' };
    const event = (stage, output_index, item) => ({ type: `response.output_item.${stage}`, output_index, item });
    const end = { type: 'response.completed', response: {} };
    const bodies = [
      sse(
        event('added', 0, { ...reasoning, encrypted_content: 'wh' }),
        event('done', 1, call),
        event('done', 0, reasoning),
        end,
      ),
      sse(end),
    ];
    let input;
    const fetch = async (_, { body }) => {
      input = JSON.parse(body).input;
      return new Response(bodies.shift());
    };
    await (await connect('openai (responses)', [], { settings: { fetch }, customTools: [tool('step')] })).sdk.generate(
      'Go',
    );
    expect(input.slice(1, 3)).toEqual([reasoning, call]);
  });
});

it.each(['gemini', 'ollama'])('%s gives calls without ids synthetic ones', async (target) => {
  const call = { name: 'weather.get', arguments: { city: 'Oslo' } };
  const { sdk } = await connect(target, [{ calls: [call, call] }, 'Sunny'], { customTools: [weather] });
  const ids = (await sdk.generate('Weather?')).tool_calls.map(({ id }) => id);
  expect([...new Set(ids)]).toEqual(Array(2).fill(expect.stringMatching(`^${target}_\\d{13}_\\w+$`)));
});

describe('cost', () => {
  it.each([
    [
      'anthropic',
      'claude-haiku-4-5-20251001',
      { inputTokens: 1000, cachedTokens: 600, cacheWriteTokens: 200 },
      200 + 60 + 250 + 500,
    ],
    ['openai (responses)', 'gpt-6.2-sol', { inputTokens: 272_000 }, 544_000 + 1000],
    ['openai (responses)', 'gpt-6.2-sol', { inputTokens: 300_000 }, 1_200_000 + 1500],
  ])('follows the price list (%s, %s, %j)', async (target, model, usage, millionths) => {
    const { sdk } = await connect(target, [{ text: 'Hi', usage: { ...usage, outputTokens: 100 } }], {
      settings: { model },
    });
    expect((await sdk.generate('Hi')).usage.cost).toBeCloseTo(millionths / 1e6, 9);
  });

  it("marks Anthropic's cache at the system prompt and the last two user turns", async () => {
    const { sdk, server } = await connect('anthropic', [thinkAndCall, thinkAndCall, 'Done'], {
      customTools: [weather],
    });
    await sdk.generate('Weather?');
    const { system, messages } = server.requests[2].body;
    const marks = [system, ...messages.map(({ content }) => content)].map((blocks) => 'cache_control' in blocks.at(-1));
    expect(marks).toEqual([true, false, false, true, false, true]);
  });
});

describe('embeddings', () => {
  const input = Array.from({ length: 2100 }, (_, index) => `text ${index}`);

  it.each([
    ['openai (chat)', {}],
    ['gemini', {}],
    ['gemini', { fetch }],
    ['ollama', {}],
  ])('%s keeps their order across batches', async (target, settings) => {
    const { sdk } = await connect(target, [], {
      settings,
      server: { models: { chat: ['completion'], vectors: ['embedding'] } },
    });
    const { embeddings } = await sdk.embed({ input });
    expect(embeddings).toHaveLength(2100);
    expect(embeddings[2099]).toEqual((await sdk.embed({ input: 'text 2099' })).embeddings[0]);
    expect(embeddings[0]).not.toEqual(embeddings[2099]);
  });

  it("types a failure of Gemini's SDK", async () => {
    const { sdk } = await connect('gemini', [], { settings: { apiKey: 'wrong' } });
    expect((await failureOf(sdk.embed({ input: 'a' }))).name).toBe('AuthenticationError');
  });

  it('says that Anthropic has none', async () => {
    const { sdk } = await connect('anthropic', []);
    expect((await failureOf(sdk.embed({ input: 'a' }))).message).toContain('has no embeddings');
  });
});

describe('images', () => {
  const asking = (part) => ({ messages: [user([part])] });

  it.each(['missing.png', 'notes.txt'])('refuses %s before it sends anything', async (path) => {
    const { sdk, server } = await connect('anthropic', [], { cwd: await folder({ 'notes.txt': 'private' }) });
    const { name, message } = await failureOf(sdk.generate(asking({ type: 'image_file', image_file: { path } })));
    expect([name, message, server.requests]).toEqual(['InvalidRequestError', expect.stringContaining(path), []]);
  });

  it('downloads within the address policy', async () => {
    let visits = 0;
    const site = await listen((_, response) => response.end(String(++visits)));
    const { sdk } = await connect('gemini', []);
    const error = await failureOf(sdk.generate(asking({ type: 'image_url', image_url: { url: site.url } })));
    expect([error.message, visits]).toEqual([expect.stringContaining('allowedHosts'), 0]);
  });

  it.each([
    ['gone', { type: 'file', path: 'gone.png' }, 'Cannot use the image gone.png'],
    ['an SVG', { type: 'data', data: btoa('<svg/>'), mimeType: 'image/svg+xml' }, 'It is not a PNG'],
  ])("goes on when a tool's image is %s", async (_, source, note) => {
    const images = [{ type: 'image', source }];
    const customTools = [tool('camera', () => ({ type: 'tool_output', content: 'Taken', images }))];
    const { sdk, sent } = await connect('anthropic', [calling('camera'), 'No image'], { customTools });
    await sdk.generate('Look');
    expect(sent()).toContain(note);
  });
});

describe('Ollama', () => {
  const models = { vectors: ['embedding'], plain: ['completion'], 'able:8b': ['completion', 'tools', 'vision'] };

  it('lists its models with their capabilities, and defaults to one with tools', async () => {
    const { sdk, server } = await connect('ollama', ['Hi'], { server: { models }, settings: { model: undefined } });
    const listed = (await sdk.listModels()).map(({ id, capabilities: can }) => [
      id,
      can.chat,
      can.toolCalling,
      can.embeddings,
    ]);
    expect(listed).toEqual([
      ['vectors', false, false, true],
      ['plain', true, false, false],
      ['able:8b', true, true, false],
    ]);
    await sdk.generate('Hi');
    expect(server.requests[0].body).toMatchObject({
      model: 'able:8b',
      truncate: false,
      shift: false,
      options: { num_ctx: 32_768 },
    });
  });

  it('takes the model from a name such as ollama-plain', async () => {
    const server = await mock('ollama', ['Hi'], { models, apiKey: undefined });
    const sdk = await start({ providers: { 'ollama-plain': {} }, env: { OLLAMA_HOST: server.provider.baseUrl } });
    await sdk.generate('Hi');
    expect(server.requests[0].body.model).toBe('plain');
  });

  it('tells a model without tools or sight what it is missing', async () => {
    const options = { server: { models }, settings: { model: 'able:8b' }, customTools: [weather] };
    const { sdk, sent } = await connect('ollama', [thinkAndCall, 'Sunny', 'Yes'], options);
    const { messages } = await sdk.generate('Weather?');
    const image = { type: 'image_data', image_data: { data: PNG, mimeType: 'image/png' } };
    await sdk.generate({ model: 'plain', messages: [user('Weather?'), ...messages, user([image])] });
    expect(sent()).toMatch(/You have no tools.*Result of weather_get.*Sunny in Oslo.*cannot see images/);
  });

  /** Stands before the mock, as a server from before `capabilities` that shows this of each model. */
  const oldServer = (shown) => ({
    fetch: async (url, init) =>
      url.endsWith('/show') ? Response.json(shown[JSON.parse(init.body).model]) : fetch(url, init),
  });

  it('works out the capabilities that an old server does not list', async () => {
    const settings = oldServer({
      vectors: { model_info: { 'bert.pooling_type': 1 } },
      plain: { template: '{{ .Prompt }}' },
      'able:8b': { template: '{{ if .Tools }}', projector_info: {} },
    });
    const { sdk } = await connect('ollama', [], { server: { models }, settings });
    expect((await sdk.listModels()).map(({ capabilities }) => capabilities)).toMatchObject([
      { embeddings: true, toolCalling: false, vision: false },
      { embeddings: false, toolCalling: false, vision: false },
      { embeddings: false, toolCalling: true, vision: true },
    ]);
  });

  it('learns from one refusal that a model has no tools', async () => {
    const settings = { ...oldServer({ plain: {} }), model: 'plain' };
    const { sdk, server, sent } = await connect('ollama', () => 'Hi', {
      server: { models },
      settings,
      customTools: [weather],
    });
    await sdk.generate('Hi');
    await sdk.generate('Hi');
    expect(server.refusals).toEqual(['plain does not support tools']);
    expect(sent()).toContain('You have no tools');
  });

  it('spells out what Ollama would drop from a schema', async () => {
    const parameters = {
      type: 'object',
      properties: { n: { $ref: '#/$defs/n' } },
      $defs: { n: { type: 'integer', maximum: 9 } },
    };
    const { sdk, sent } = await connect('ollama', ['Hi'], { customTools: [tool('count', () => '', { parameters })] });
    await sdk.generate('Hi');
    expect(sent()).toContain('"n":{"type":"integer","description":"(maximum: 9)"}');
  });
});

describe('limits', () => {
  it('knows the context window from the facts, the server or the config', async () => {
    const windowOf = async (target, model, settings) =>
      (await providerOf(target, settings)).contextWindow(model, AbortSignal.any([]));
    expect(await windowOf('anthropic', 'claude-haiku-4-5')).toBe(200_000);
    expect(await windowOf('anthropic', 'novel')).toBeUndefined();
    expect(await windowOf('ollama', 'mock')).toBe(32_768);
    expect(await windowOf('ollama', 'mock', { contextWindow: 4000 })).toBe(4000);
  });

  it.each(['openai (responses)', 'xai', 'deepseek', 'mistral', 'openrouter'])(
    'fits 238 tools to %s',
    async (target) => {
      const customTools = Array.from({ length: 238 }, (_, index) => tool(`tool${index}`));
      const { sdk } = await connect(target, ['Hi'], { customTools });
      expect((await sdk.generate('Hi')).content).toBe('Hi');
    },
  );

  it('reports the tools that a provider cannot be given', async () => {
    const odd = tool('odd', () => '', { parameters: { properties: { 'a b': { $ref: 'other.json' } } } });
    const provider = await providerOf('gemini', { maxTools: 1 });
    expect(provider.checkTools([weather])).toEqual([]);
    expect(provider.checkTools([weather, odd])).toEqual([expect.stringContaining('odd: "other.json"')]);
  });

  it.each(['anthropic', 'gemini'])('shows %s other names for the parameters that it would refuse', async (target) => {
    const properties = { 'filter[name]': {}, filter_name_: {}, $top: {}, ['long'.repeat(20)]: {} };
    const odd = tool('odd', (args) => args, { parameters: { type: 'object', properties, required: ['$top'] } });
    const calls = [{ name: 'odd', arguments: { filter_name__2: 'a', filter_name_: 'b', _top: 1 } }];
    const { sdk } = await connect(target, [{ calls }, 'Done'], { customTools: [odd] });
    const [{ result }] = (await sdk.generate('Hi')).tool_calls;
    expect(JSON.parse(result)).toEqual({ 'filter[name]': 'a', filter_name_: 'b', $top: 1 });
  });
});
