import { createAmazonBedrock } from '@ai-sdk/amazon-bedrock';
import { createAnthropic } from '@ai-sdk/anthropic';
import { createOpenAI } from '@ai-sdk/openai';
import { describe, expect, it } from '@jest/globals';
import { createAnthropic as createAnthropic6 } from 'anthropic6';
import { AuthenticationError, ConnectionError, RateLimitError } from 'toolpack-runtime';
import { fromModel } from 'toolpack-runtime/ai-sdk';
import { KEY, listen, mock, PNG, user, weather } from '../providers/support.js';
import { calling, eventually, failureOf, plugin, start, tool } from '../support/runtime.js';
import { bedrockServer } from './bedrock.js';

const v1 = (url) => ({ baseURL: url.replace(/(\/v1)?$/, '/v1'), apiKey: KEY });
const MODELS = {
  'Anthropic of AI SDK 7': ['anthropic', (url) => createAnthropic(v1(url))('claude-sonnet-5-5')],
  'Anthropic of AI SDK 6': ['anthropic', (url) => createAnthropic6(v1(url))('claude-sonnet-5-5')],
  'OpenAI Responses': [
    'openai (responses)',
    (url) => createOpenAI(v1(url))('gpt-6.2-sol'),
    { openai: { store: false } },
  ],
  'OpenAI Chat': ['openai (chat)', (url) => createOpenAI(v1(url)).chat('gpt-4.1')],
};

const camera = tool('camera', () => ({
  type: 'tool_output',
  content: 'A photo',
  images: [{ type: 'image', source: { type: 'data', data: PNG, mimeType: 'image/png' } }],
}));
const tools = plugin('tools', (ctx) => [weather, camera].forEach((one) => void ctx.add('tools', one)));
const startOn = (model, options, more) =>
  start({ customProviders: [fromModel(model, options)], plugins: [tools], retry: { maxRetries: 0 }, ...more });

describe.each(Object.keys(MODELS))('fromModel with %s', (name) => {
  const [target, create, providerOptions] = MODELS[name];
  async function connect(script, options, more) {
    const server = await mock(target, script);
    const sdk = await startOn(create(server.provider.baseUrl), { providerOptions, ...options }, more);
    return { server, sdk, sent: () => JSON.stringify(server.requests.at(-1).body) };
  }

  it('runs tool rounds, with images in results', async () => {
    const { sdk, sent } = await connect([calling('weather.get', { city: 'Oslo' }), calling('camera'), 'Sunny.']);
    expect((await sdk.generate('Weather?')).content).toBe('Sunny.');
    expect(sent()).toContain('Sunny in Oslo');
    expect(sent()).toContain(PNG);
  });

  if (name !== 'OpenAI Chat')
    it('streams reasoning, and sends it back with its signature', async () => {
      const { sdk, server, sent } = await connect([{ reasoning: 'Look it up.', ...calling('camera') }, 'Nice.']);
      let reasoning = '';
      const read = async () => {
        for await (const chunk of sdk.stream('Look')) reasoning += chunk.reasoning ?? '';
      };
      await read().catch(() => {});
      expect(reasoning).toBe('Look it up.');
      expect(sent()).toMatch(/"(signature|encrypted_content)":"/);
      // The AI SDK leaves out the id of the item after the reasoning. The mock wants it, once the signature has passed.
      const allowed = name === 'OpenAI Responses' ? [expect.stringContaining('the item that follows it')] : [];
      expect(server.refusals).toEqual(allowed);
    });

  it('sends images and PDFs, and prices the usage', async () => {
    const { sdk, sent } = await connect(['Seen.'], { price: { input: 1_000_000, output: 2_000_000 } });
    const data = Buffer.from('%PDF-1.4 nothing').toString('base64');
    const content = [
      { type: 'image_data', image_data: { data: PNG, mimeType: 'image/png' } },
      { type: 'file', file: { data, mimeType: 'application/pdf', name: 'a.pdf' } },
    ];
    const { usage } = await sdk.generate({ messages: [user(content)] });
    expect(sent()).toContain(PNG);
    expect(sent()).toContain(data);
    expect(usage.prompt_tokens).toBeGreaterThan(0);
    expect(usage.cost).toBeCloseTo(usage.prompt_tokens + 2 * usage.completion_tokens);
  });

  it.each([
    ['a wrong key', { failure: { status: 401 } }, AuthenticationError],
    ['a rate limit', { failure: { status: 429, headers: { 'retry-after': '7' } } }, RateLimitError],
    ['a stream that is reset', { text: 'Half', interruption: 'reset' }, ConnectionError],
    ['a stream that stops early', { text: 'Half', interruption: 'close' }, ConnectionError],
  ])('gives a typed error for %s', async (_, reply, type) => {
    const { sdk } = await connect([reply]);
    const error = await failureOf(sdk.generate('Hi'));
    expect(error).toBeInstanceOf(type);
    if (type === RateLimitError) expect(error.retryAfter).toBe(7);
  });

  it('is retried', async () => {
    const failure = { status: 503, headers: { 'retry-after-ms': '1' } };
    const { sdk } = await connect([{ failure }, 'Back.'], {}, { retry: { maxRetries: 1 } });
    expect((await sdk.generate('Hi')).content).toBe('Back.');
  });

  it('closes the connection at an abort', async () => {
    const stop = new AbortController();
    let isClosed = false;
    const { url } = await listen((_request, response) => {
      response.on('close', () => (isClosed = true));
      stop.abort();
    });
    const sdk = await startOn(create(url));
    expect((await failureOf(sdk.generate({ messages: [user('Hi')], signal: stop.signal }))).name).toBe('AbortError');
    await eventually(() => expect(isClosed).toBe(true));
  });
});

describe('fromModel with Bedrock', () => {
  const delta = (contentBlockIndex, delta) => ['contentBlockDelta', { contentBlockIndex, delta }];
  const stop = (contentBlockIndex) => ['contentBlockStop', { contentBlockIndex }];
  const end = (stopReason) => [
    ['messageStop', { stopReason }],
    ['metadata', { usage: { inputTokens: 10, outputTokens: 5, totalTokens: 45, cacheReadInputTokens: 30 } }],
  ];
  const on = ({ url }) =>
    startOn(
      createAmazonBedrock({ baseURL: url, region: 'eu-west-1', accessKeyId: 'id', secretAccessKey: 'secret' })(
        'anthropic.claude-sonnet-4-5-20250929-v1:0',
      ),
    );

  it('signs its requests, runs a call, and sends signed and redacted reasoning back', async () => {
    const server = await bedrockServer(
      [
        delta(0, { reasoningContent: { text: 'Hm.' } }),
        delta(0, { reasoningContent: { signature: 'sealed' } }),
        stop(0),
        delta(1, { reasoningContent: { data: 'hidden' } }),
        stop(1),
        ['contentBlockStart', { contentBlockIndex: 2, start: { toolUse: { toolUseId: 'one', name: 'weather_get' } } }],
        delta(2, { toolUse: { input: '{"city":"Oslo"}' } }),
        stop(2),
        ...end('tool_use'),
      ],
      [delta(0, { text: 'Sunny.' }), stop(0), ...end('end_turn')],
    );
    const { content, usage } = await (await on(server)).generate('Weather?');
    expect(content).toBe('Sunny.');
    expect(usage).toMatchObject({ prompt_tokens: 80, completion_tokens: 10, cached_tokens: 60 });
    const { headers, body } = server.requests[1];
    expect(headers.authorization).toMatch(/^AWS4-HMAC-SHA256 /);
    expect(body.messages.slice(1).map(({ content }) => content)).toMatchObject([
      [
        { reasoningContent: { reasoningText: { text: 'Hm.', signature: 'sealed' } } },
        { reasoningContent: { redactedReasoning: { data: 'hidden' } } },
        { toolUse: { toolUseId: 'one', name: 'weather_get', input: { city: 'Oslo' } } },
      ],
      [{ toolResult: { toolUseId: 'one', content: [{ text: 'Sunny in Oslo' }] } }],
    ]);
  });

  it('takes throttling inside a stream for a rate limit', async () => {
    const server = await bedrockServer([['throttlingException', { message: 'Too many tokens, please wait.' }]]);
    expect(await failureOf((await on(server)).generate('Hi'))).toBeInstanceOf(RateLimitError);
  });
});

it('says what fromModel takes', () => {
  expect(() => fromModel('openai/gpt-4.1')).toThrow(/such as openai\('gpt-4.1'\), and not "openai\/gpt-4.1"/);
  expect(() => fromModel({ specificationVersion: 'v2' })).toThrow('AI SDK 6 or 7');
});
