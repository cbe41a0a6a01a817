import { describe, expect, it } from '@jest/globals';
import {
  AuthenticationError,
  ConnectionError,
  ContextOverflowError,
  InvalidRequestError,
  ProviderError,
  RateLimitError,
  TimeoutError,
} from 'toolpack-runtime';
import { calling, failureOf, folder, plugin, tool } from '../support/runtime.js';
import { collect, connect, KEY, listen, PNG, TARGETS, user, weather } from './support.js';

describe.each(Object.keys(TARGETS))('%s', (target) => {
  const { protocol } = TARGETS[target];

  it('streams reasoning and text', async () => {
    const { sdk } = await connect(target, [{ reasoning: 'Let me think', text: ['Hé', 'llo 😀'] }]);
    const chunks = await collect(sdk.stream({ messages: [user('Hi')] }));
    expect(chunks.map(({ delta }) => delta).filter(Boolean)).toEqual(['Hé', 'llo 😀']);
    expect(chunks.map(({ reasoning = '' }) => reasoning).join('')).toBe('Let me think');
    expect(chunks.at(-1).finish_reason).toBe('stop');
  });

  it('runs parallel calls and sends their results back', async () => {
    const calls = ['Oslo', 'Lima'].map((city) => ({ name: 'weather.get', arguments: { city } }));
    const { sdk, sent } = await connect(target, [{ reasoning: 'Two', calls }, 'Sunny'], { customTools: [weather] });
    const response = await sdk.generate('Weather?');
    expect(response.content).toBe('Sunny');
    expect(response.tool_calls.map(({ name }) => name)).toEqual(['weather.get', 'weather.get']);
    expect(sent()).toMatch(/Sunny in Oslo.*Sunny in Lima/);
  });

  it('keeps apart tools whose names clash, run long or start with a digit', async () => {
    const names = ['a.b', 'a_b', 'a:b', `mcp.${'x'.repeat(70)}.one`, `mcp.${'x'.repeat(70)}.two`, '3d.render', '天气'];
    const callAll = ({ body }) => {
      const declared = body.tools[0].functionDeclarations ?? body.tools;
      return { calls: declared.map((item) => ({ name: (item.function ?? item).name })) };
    };
    const plugins = [
      plugin('odd-names', (ctx) =>
        names.map((name) =>
          ctx.add(
            'tools',
            tool(name, () => name),
          ),
        ),
      ),
    ];
    const { sdk } = await connect(target, [callAll, 'Done'], { plugins });
    expect((await sdk.generate('Go')).tool_calls.map(({ result }) => result)).toEqual(names);
  });

  it('adapts a schema for the wire, and checks arguments against the original', async () => {
    const only = (name, schema) => ({ type: 'object', properties: { [name]: schema, any: true }, required: [name] });
    const parameters = {
      anyOf: [only('pair', { type: 'array', items: [{ type: 'number' }] }), { $ref: '#/definitions/listed' }],
      definitions: { listed: only('list', { type: 'array' }) },
    };
    const script = [calling('pick', {}), calling('pick', { list: [] }), 'Done'];
    const { sdk, sent } = await connect(target, script, { customTools: [tool('pick', () => 'ok', { parameters })] });
    expect((await sdk.generate('Go')).tool_calls.map(({ isError }) => isError)).toEqual([true, false]);
    expect(sent(0)).toMatch(/"pair".*"list"/);
  });

  it('sends each round as a continuation of the bytes of the last', async () => {
    const step = { reasoning: 'Hm', ...calling('weather.get', { city: 'Oslo' }) };
    const { sdk, sent } = await connect(target, [step, step, step, 'Done'], { customTools: [weather] });
    await sdk.generate('Weather?');
    const bytes = (round) => sent(round).replaceAll(',"cache_control":{"type":"ephemeral"}', '').slice(0, -2);
    for (const round of [1, 2, 3]) expect(bytes(round).slice(0, bytes(round - 1).length)).toBe(bytes(round - 1));
  });

  it('goes on after the tools and the system prompt have changed', async () => {
    const script = [
      { reasoning: 'Hm', ...calling('weather.get', { city: 'Oslo' }) },
      { reasoning: 'So', text: 'Sunny' },
      'Still',
    ];
    const { sdk } = await connect(target, script, { customTools: [weather] });
    const { messages } = await sdk.generate('Weather?');
    await sdk.plugins.load(tool('clock'));
    const history = [{ role: 'system', content: 'Be brief' }, user('Weather?'), ...messages, user('And now?')];
    expect((await sdk.generate({ messages: history })).content).toBe('Still');
  });

  it('sends images from files, data, URLs and tools', async () => {
    const site = await listen((_, response) => response.end(Buffer.from(PNG, 'base64')));
    const image = { type: 'image', source: { type: 'data', data: PNG, mimeType: 'image/png' } };
    const camera = tool('camera', () => ({ type: 'tool_output', content: 'Taken', images: [image] }));
    const { sdk, sent } = await connect(target, [{ calls: [{ name: 'camera' }, { name: 'camera' }] }, 'A dot'], {
      cwd: await folder({ 'dot.jpg': Buffer.from(PNG, 'base64') }),
      customTools: [camera],
      security: { allowedHosts: ['127.0.0.1'] },
    });
    const parts = [
      { type: 'image_file', image_file: { path: 'dot.jpg' } },
      { type: 'image_data', image_data: { data: PNG, mimeType: 'image/jpeg' } },
      { type: 'image_url', image_url: { url: `${site.url}/dot` } },
    ];
    await sdk.generate({ messages: [user(parts)] });
    const passesUrls = protocol.startsWith('openai');
    expect(sent().split(PNG).length - 1).toBe(passesUrls ? 4 : 5);
    expect(sent().includes(site.url)).toBe(passesUrls);
    expect(sent()).not.toContain('image/jpeg');
  });

  it('asks for JSON, with or without a schema, beside tools and sampling settings', async () => {
    const { sdk, sent } = await connect(target, () => '{"degrees":3}', { customTools: [weather] });
    const schema = { type: 'object', properties: { degrees: { type: 'number', minimum: -90 } } };
    const request = { messages: [user('Cold?')], temperature: 0.2, top_p: 0.9, max_tokens: 8, tool_choice: 'required' };
    await sdk.generate({ ...request, response_format: 'json_object' });
    expect(sent()).toMatch(/as JSON|application\/json/);
    await sdk.generate({ ...request, response_format: { type: 'json_schema', schema } });
    expect(sent()).toContain('degrees');
  });

  it('counts cached tokens as input and reasoning as output', async () => {
    const usage = { inputTokens: 1000, outputTokens: 200, cachedTokens: 600, reasoningTokens: 50 };
    const { sdk } = await connect(target, [{ text: 'Hi', usage }]);
    expect((await sdk.generate('Hi')).usage).toMatchObject({
      prompt_tokens: 1000,
      completion_tokens: 200,
      ...(protocol !== 'ollama' && { cached_tokens: 600, reasoning_tokens: 50 }),
    });
  });

  it('takes a model that it does not know, and leaves its cost unknown', async () => {
    const { sdk } = await connect(target, ['Hi'], { server: { models: { novel: ['completion'] } } });
    const { content, usage } = await sdk.generate({ model: 'novel', messages: [user('Hi')] });
    expect([content, usage.cost]).toEqual(['Hi', undefined]);
  });

  it('says when the output limit ended a reply', async () => {
    const { sdk } = await connect(target, [{ text: 'Once upon', finishReason: 'length' }]);
    expect((await sdk.generate('Tell')).finish_reason).toBe('length');
  });

  it.each(['close', 'reset'])('fails, and runs no call, when a stream stops early (%s)', async (interruption) => {
    let runs = 0;
    const { sdk } = await connect(target, [{ ...calling('count'), interruption }], {
      customTools: [tool('count', () => ++runs)],
    });
    expect(await failureOf(sdk.generate('Go'))).toBeInstanceOf(ConnectionError);
    expect(runs).toBe(0);
  });

  it('gives up on a silent stream, and names the setting', async () => {
    const { sdk } = await connect(target, [{ text: 'Hel', interruption: 'silence' }], {
      settings: { idleTimeoutMs: 150 },
    });
    const error = await failureOf(sdk.generate('Hi'));
    expect(error).toBeInstanceOf(TimeoutError);
    expect(error.message).toContain('providers.it.idleTimeoutMs');
  });

  it('aborts in the middle of a stream', async () => {
    const { sdk } = await connect(target, [{ text: 'Hel', interruption: 'silence' }]);
    const controller = new AbortController();
    const reading = async () => {
      for await (const _ of sdk.stream({ messages: [user('Hi')], signal: controller.signal })) controller.abort();
    };
    expect((await failureOf(reading())).name).toBe('AbortError');
  });

  it('types each HTTP failure', async () => {
    const cases = [
      [{ status: 400 }, InvalidRequestError],
      [{ status: 400, message: 'prompt is too long: 9 tokens > 8 maximum' }, ContextOverflowError],
      [{ status: 403 }, AuthenticationError],
      [{ status: 429, headers: { 'retry-after': '7' } }, RateLimitError],
      [{ status: 503 }, ProviderError],
      [{ status: 504 }, TimeoutError],
    ];
    const { sdk } = await connect(
      target,
      cases.map(([failure]) => ({ failure })),
    );
    for (const [, type] of cases) {
      const error = await failureOf(sdk.generate('Hi'));
      expect([error.name, error.retryAfter]).toEqual([type.name, type === RateLimitError ? 7 : undefined]);
    }
  });

  it('retries an error inside a 200, but not once output was shown', async () => {
    const interruption = { status: 529, message: 'Overloaded' };
    const script = [{ interruption }, 'Fine', { text: 'Half', interruption }, 'Never'];
    const { sdk, server } = await connect(target, script, { retry: { initialDelayMs: 0 } });
    expect((await sdk.generate('Hi')).content).toBe('Fine');
    const error = await failureOf(sdk.generate('Hi'));
    expect([error.name, error.message]).toEqual(['ProviderError', '"it" failed: Overloaded']);
    expect(server.requests).toHaveLength(3);
  });

  it('reports a refused key without repeating it', async () => {
    const { sdk } = await connect(target, [], { settings: { apiKey: `wrong-${KEY}` } });
    const error = await failureOf(sdk.generate('Hi'));
    expect(error).toBeInstanceOf(AuthenticationError);
    expect(error.message).toBe('"it" answered 401: Incorrect API key provided: [redacted]');
  });
});
