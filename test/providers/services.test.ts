// Where the vendors' servers differ from what their protocols suggest.
import { describe, expect, it, jest } from '@jest/globals';
import { afterTest, calling, failureOf, start, tool } from '../support/runtime.js';
import { collect, connect, KEY, listen, mock, PNG, sse, TARGETS, user, weather } from './support.js';

const withWeather = { customTools: [weather] };
const askWeather = calling('weather.get', { city: 'Oslo' });

/** A provider on the vendor's own host, whose requests reach a mock. */
async function onOwnHost(target, script, settings) {
  const server = await mock(target, script);
  const { type, baseUrl, model } = server.provider;
  const fetchMock = (url, init) => fetch(baseUrl + new URL(url).pathname.replace(/^(\/api)?\/v1/, ''), init);
  const providers = { [type]: { apiKey: KEY, model, fetch: fetchMock, ...settings } };
  return { server, sdk: await start({ providers, ...withWeather }) };
}

/** A provider that is given these answers, as they are. */
async function answering(target, responses, options) {
  const bodies = [];
  const fetch = async (_, { body }) => responses[bodies.push(JSON.parse(body)) - 1];
  return { bodies, ...(await connect(target, [], { ...options, settings: { fetch, ...options?.settings } })) };
}
const chunk = (delta, more) => ({ choices: [{ delta, ...more }] });

describe('Anthropic', () => {
  it('is sent a failed result with its image', async () => {
    const images = [{ type: 'image', source: { type: 'data', data: PNG, mimeType: 'image/png' } }];
    const customTools = [tool('camera', () => ({ type: 'tool_output', content: 'Blurred', images, isError: true }))];
    const { sdk, sent, server } = await connect('anthropic', [calling('camera'), 'Sorry'], { customTools });
    await sdk.generate('Look');
    expect([sent(), server.refusals]).toEqual([expect.stringMatching(/The call failed.*Blurred.*iVBOR/), []]);
  });

  it.each([
    ['anthropic (4.5)', 0.3],
    ['anthropic', undefined],
  ])('gives a temperature to the models that take one (%s)', async (target, temperature) => {
    const { sdk, server } = await connect(target, ['Hi']);
    await sdk.generate({ messages: [user('Hi')], temperature: 0.3 });
    expect(server.requests[0].body.temperature).toBe(temperature);
  });

  it('goes on with a reply whose hosted tools were paused', async () => {
    const use = { type: 'server_tool_use', id: 's1', name: 'web_search', input: { query: 'it' } };
    const result = { type: 'web_search_tool_result', tool_use_id: 's1', content: [{ url: 'https://a.example' }] };
    const reply = (stop_reason, ...blocks) =>
      new Response(
        sse(
          ...blocks.flatMap((content_block, index) => [
            { type: 'content_block_start', index, content_block },
            { type: 'content_block_stop', index },
          ]),
          { type: 'message_delta', delta: { stop_reason }, usage: { input_tokens: 100, output_tokens: 1 } },
          { type: 'message_stop' },
        ),
      );
    const { sdk, bodies } = await answering('anthropic', [
      reply('pause_turn', use),
      reply('end_turn', result, { type: 'text', text: 'Found' }),
    ]);
    expect(await sdk.generate('Search')).toMatchObject({
      content: 'Found',
      finish_reason: 'stop',
      usage: { prompt_tokens: 200 },
    });
    expect(bodies[1].messages.at(-1)).toEqual({ role: 'assistant', content: [use] });
  });
});

describe("OpenAI's protocols", () => {
  it('takes tools to Responses on another host, for a model that cannot stop reasoning', async () => {
    const settings = { api: undefined, reasoningEffort: 'high' };
    const { sdk, server } = await connect('openai (responses)', [askWeather, 'Sunny'], { settings, ...withWeather });
    await sdk.generate('Weather?');
    expect([server.requests[1].body.reasoning.effort, server.refusals]).toEqual(['high', []]);
  });

  it('learns from one request that a host has only Chat Completions', async () => {
    const routes = [];
    const spy = (url, init) => routes.push(url.split('/').at(-1)) && fetch(url, init);
    const { sdk } = await connect('openai (chat)', [askWeather, 'Sunny'], {
      settings: { api: undefined, fetch: spy },
      ...withWeather,
    });
    expect((await sdk.generate('Weather?')).content).toBe('Sunny');
    expect(routes).toEqual(['responses', 'completions', 'completions']);
  });

  it("uses Responses on xAI's host, and replays its reasoning", async () => {
    const server = await mock('openai (responses)', [{ reasoning: 'Hm', ...askWeather }, 'Sunny']);
    const toMock = (url, init) => fetch(url.replace('https://api.x.ai/v1', server.provider.baseUrl), init);
    await (await start({ providers: { xai: { apiKey: KEY, fetch: toMock } }, ...withWeather })).generate('Weather?');
    expect(server.requests[1].body.input[1]).toMatchObject({
      type: 'reasoning',
      encrypted_content: expect.any(String),
    });
  });

  it('gives Mistral its reasoning back', async () => {
    const { sdk, server } = await connect(
      'mistral',
      [{ reasoning: 'Hm', text: 'Wait', ...askWeather }, 'Sunny'],
      withWeather,
    );
    await sdk.generate('Weather?');
    expect(server.requests[1].body.messages.at(-2).content).toEqual([
      { type: 'thinking', thinking: [{ type: 'text', text: 'Hm' }] },
      { type: 'text', text: 'Wait' },
    ]);
  });

  it("joins the fragments of OpenRouter's reasoning, but not encrypted blocks", async () => {
    const fragments = [
      { type: 'reasoning.text', index: 0, text: 'One ', format: 'f' },
      { type: 'reasoning.text', index: 0, text: 'two', signature: null },
      { type: 'reasoning.text', index: 0, signature: 's' },
      { type: 'reasoning.summary', index: 1, summary: 'a' },
      { type: 'reasoning.summary', index: 1, summary: 'b' },
      { type: 'reasoning.encrypted', index: 2, data: 'x' },
      { type: 'reasoning.encrypted', index: 2, data: 'y' },
    ];
    const body = sse(
      ...fragments.map((one) => chunk({ reasoning_details: [one] })),
      chunk({ content: 'Hi' }),
      '[DONE]',
    );
    const { messages } = await (await answering('openrouter', [new Response(body)])).sdk.generate('Hi');
    expect(messages[0].original.content.at(-1).opaque.reasoning_details).toEqual([
      { type: 'reasoning.text', index: 0, text: 'One two', format: 'f', signature: 's' },
      { type: 'reasoning.summary', index: 1, summary: 'ab' },
      ...fragments.slice(-2),
    ]);
  });

  it('forces a call of DeepSeek with its thinking off, for that round only', async () => {
    const { sdk, server } = await connect('deepseek', [askWeather, 'Sunny'], withWeather);
    await sdk.generate({ messages: [user('Weather?')], tool_choice: 'required' });
    expect(server.requests.map(({ body }) => [body.tool_choice, body.thinking?.type])).toEqual([
      ['required', 'disabled'],
      [undefined, undefined],
    ]);
  });

  it('runs no call that comes with a refusal', async () => {
    let runs = 0;
    const tool_calls = [{ index: 0, id: 'c', function: { name: 'step', arguments: '{}' } }];
    const body = sse(chunk({ refusal: 'No.', tool_calls }, { finish_reason: 'tool_calls' }));
    const { sdk } = await answering('xai', [new Response(body)], { customTools: [tool('step', () => ++runs)] });
    expect([(await sdk.generate('Go')).finish_reason, runs]).toEqual(['content_filter', 0]);
  });

  it.each([
    ['openai (responses)', 'prompt_cache_key'],
    ['openai (chat)', 'prompt_cache_key'],
    ['mistral', 'prompt_cache_key'],
    ['openrouter', 'session_id'],
  ])('%s gets one %s for each conversation', async (target, field) => {
    const { sdk, server } = await onOwnHost(
      target,
      [askWeather, 'Sunny', 'Hi', 'Hi'],
      target === 'openai (chat)' && { api: 'chat' },
    );
    await sdk.generate('Weather?');
    await sdk.generate('Hello');
    await sdk.generate({ messages: [user('Hello')], session: 'another' });
    const keys = server.requests.map(({ body }) => body[field]);
    expect([keys[0] === keys[1], new Set(keys).size]).toEqual([true, 3]);
  });

  it('sends no key to a Chat server that it does not know', async () => {
    const { sdk, sent } = await connect('openai (chat)', ['Hi']);
    await sdk.generate('Hi');
    expect(sent()).not.toContain('prompt_cache_key');
  });
});

it.each([
  ['openai (responses)', 'none', '"effort":"low"'],
  ['openai (chat)', 'minimal', '"reasoning_effort":"low"'],
  ['xai', 'none', '"reasoning_effort":"low"'],
  ['xai', 'max', '"reasoning_effort":"xhigh"'],
  ['gemini', 'minimal', '"thinkingLevel":"LOW"'],
  ['gemini', 'max', '"thinkingLevel":"HIGH"'],
  ['mistral', 'none', '"reasoning_effort":"low"'],
  ['deepseek', 'none', '"thinking":{"type":"disabled"}'],
  ['deepseek', 'medium', '"reasoning_effort":"high"'],
])('%s is told the effort %s as %s', async (target, reasoningEffort, field) => {
  const { sdk, sent } = await connect(target, ['Hi'], { settings: { reasoningEffort } });
  await sdk.generate('Hi');
  expect(sent()).toContain(field);
});

it.each(Object.keys(TARGETS))('%s is asked again after a failure that follows its thinking', async (target) => {
  const script = [{ reasoning: 'Hm', interruption: { status: 529 } }, 'Fine'];
  const { sdk } = await connect(target, script, { retry: { initialDelayMs: 0 } });
  expect((await collect(sdk.stream({ messages: [user('Hi')] }))).map(({ delta }) => delta).join('')).toBe('Fine');
});

describe('a failure', () => {
  const errorOf = async (status, error) =>
    failureOf((await answering('xai', [Response.json({ error }, { status })])).sdk.generate('Hi'));

  it.each([
    'Input is too long for requested model.',
    'Please reduce the length of the messages or completion.',
    'The number of tokens to keep from the initial prompt is greater than the context length',
    "The input (9 tokens) is longer than the model's context length (8 tokens).",
    'litellm.BadRequestError: context window exceeded',
    'Your request exceeded model token limit: 262144',
    'Range of input length should be [1, 30720]',
    'Prompt too long',
    'invalid params, context window exceeds limit',
    'This conversation does not fit the model.',
    'prompt token count of 9 exceeds the limit of 8',
    '`inputs` tokens + `max_new_tokens` must be <= 4096, so the input is too big',
  ])('is an overflow: %s', async (message) => {
    expect((await errorOf(400, { message })).code).toBe('CONTEXT_OVERFLOW');
  });

  it.each([
    [
      400,
      'max_tokens: 300000 > 128000, which is the maximum allowed number of output tokens, exceeds the limit',
      'INVALID_REQUEST_ERROR',
    ],
    [400, 'messages.0.content.1: image exceeds 5 MB maximum', 'INVALID_REQUEST_ERROR'],
    [400, "Invalid 'input[3].call_id': string too long.", 'INVALID_REQUEST_ERROR'],
    [429, 'Too many tokens, please wait before trying again.', 'RATE_LIMIT_ERROR'],
    [500, 'context deadline exceeded', 'PROVIDER_ERROR'],
    [500, 'The queue is too long to take this prompt', 'PROVIDER_ERROR'],
    [500, 'Jinja Exception: System message must be at the beginning.', 'INVALID_REQUEST_ERROR'],
    [400, 'temperature: Input should be greater than or equal to 0', 'INVALID_REQUEST_ERROR'],
    [400, 'thinking.budget_tokens exceeds 64000', 'INVALID_REQUEST_ERROR'],
    [400, 'prompt_cache_key is too long', 'INVALID_REQUEST_ERROR'],
  ])('is none: %i %s', async (status, message, code) => {
    expect((await errorOf(status, { message })).code).toBe(code);
  });

  const cause = { error: { message: 'prompt is too long' } };
  it.each(['prompt is too long', JSON.stringify(cause), cause])(
    'is read from within the wrapping of OpenRouter: %j',
    async (raw) => {
      const error = await errorOf(400, {
        code: 400,
        message: 'Provider returned error',
        metadata: { raw, provider_name: 'Anthropic' },
      });
      expect([error.code, error.message]).toEqual([
        'CONTEXT_OVERFLOW',
        '"it" answered 400: Provider returned error (Anthropic): prompt is too long',
      ]);
    },
  );

  it.each([
    ['anthropic', { status: 429, details: { error_code: 'enforced_spend_limit_reached' } }],
    ['anthropic', { status: 429, details: { error_code: 'contract_spend_limit_reached' } }],
    ['anthropic', { status: 400, message: 'You have reached your specified API usage limits.' }],
    ['anthropic', { status: 400, message: 'You have reached your specified workspace API usage limits.' }],
    ...['credit_balance_exhausted', 'organization_usage_limit_exceeded', 'project_spend_limit_exceeded'].map((code) => [
      'openai (chat)',
      { status: 429, code },
    ]),
  ])('of %s means that the money has run out: %j', async (target, failure) => {
    const { sdk, server } = await connect(target, [{ failure }], { retry: {} });
    expect([(await failureOf(sdk.generate('Hi'))).code, server.requests.length]).toEqual(['QUOTA_EXCEEDED', 1]);
  });

  const failed = (error) => new Response(sse({ type: 'response.failed', response: { error } }));

  it.each([
    ...['bio_policy', 'misalignment_policy_violation', 'data_residency_mismatch', 'image_content_policy_violation'],
    ...[
      'image_too_large',
      'image_too_small',
      'image_parse_error',
      'image_file_too_large',
      'unsupported_image_media_type',
      'empty_image_file',
    ],
  ])('inside a stream faults the request: %s', async (code) => {
    const { sdk, bodies } = await answering('openai (responses)', [failed({ code, message: 'No.' })], { retry: {} });
    expect([(await failureOf(sdk.generate('Hi'))).name, bodies.length]).toEqual(['InvalidRequestError', 1]);
  });

  it.each([
    ['6.379s', 6.379],
    ['20ms', 0.02],
    ['1m12s', 72],
  ])('inside a stream gives its delay in words: %s', async (delay, seconds) => {
    const { sdk } = await answering('openai (responses)', [
      failed({ code: 'rate_limit_exceeded', message: `Please try again in ${delay}. Visit` }),
    ]);
    expect((await failureOf(sdk.generate('Hi'))).retryAfter).toBe(seconds);
  });
});

describe('facts about models', () => {
  const million = { text: 'Hi', usage: { inputTokens: 1_000_000, outputTokens: 1_000_000 } };
  const costOf = async (target, settings) =>
    (await (await connect(target, [million], { settings })).sdk.generate('Hi')).usage.cost;

  it.each([
    ['2026-12-31T23:59:59Z', 4.5],
    ['2027-01-01T00:00:00Z', 9],
  ])('follow the price of the day (%s)', async (now, cost) => {
    const clock = jest.spyOn(Date, 'now').mockReturnValue(Date.parse(now));
    afterTest(() => clock.mockRestore());
    expect(await costOf('gemini')).toBe(cost);
  });

  it.each([
    ['anthropic', { model: 'claude-opus-5-6' }, 24],
    ['anthropic', { model: 'claude-sonnet-5-6' }, 12],
    ['ollama', { models: { mock: { price: { input: 1, output: 2 } } } }, 3],
    [
      'xai',
      { model: 'new', models: { new: { price: [1, 2], priceFrom: { '2020-01-01': [2, 2], '2999-01-01': [9, 9] } } } },
      4,
    ],
    ['xai', { models: { 'grok-4.7': { price: [1, 1] } } }, 2],
    ['xai', { models: { 'grok-4.7': { context: 2_000_000 } } }, 16],
  ])("give a cost, from the table or the user's rows (%s, %j)", async (target, settings, cost) => {
    expect(await costOf(target, settings)).toBe(cost);
  });

  it("hold a local model to a budget, and list it with the user's limits", async () => {
    const settings = { models: { mock: { price: [1, 1], context: 64_000 } } };
    const { sdk } = await connect('ollama', () => ({ ...million, ...askWeather }), {
      settings,
      budget: { cost: 3 },
      ...withWeather,
    });
    expect((await failureOf(sdk.generate('Go'))).code).toBe('BUDGET_EXCEEDED');
    expect(await sdk.listModels()).toMatchObject([{ id: 'mock', contextWindow: 64_000 }]);
  });

  it.each([{ prise: [1, 2] }, { price: [1] }, { priceFrom: { tomorrow: [1, 2] } }])(
    'refuse the row %j',
    async (row) => {
      expect((await failureOf(connect('xai', [], { settings: { models: { new: row } } }))).message).toContain(
        'models.new.pri',
      );
    },
  );

  it.each([
    [{ is_byok: true, cost_details: { upstream_inference_cost: 2 } }, 3],
    [
      {
        is_byok: true,
        cost_details: {
          upstream_inference_cost: null,
          upstream_inference_prompt_cost: 1,
          upstream_inference_completions_cost: 3,
        },
      },
      5,
    ],
    [{ is_byok: false, cost_details: { upstream_inference_cost: 2 } }, 1],
  ])("add what OpenRouter's upstream charges to one's own key: %j", async (more, cost) => {
    const body = sse({ ...chunk({ content: 'Hi' }), usage: { cost: 1, ...more } }, '[DONE]');
    expect((await (await answering('openrouter', [new Response(body)])).sdk.generate('Hi')).usage.cost).toBe(cost);
  });
});

it.each([
  ['openai (responses)', /"description":"\(format: \\"uri.*"strict":true/],
  ['openai (chat)', /"description":"\(pattern: .*"strict":true/],
  ['anthropic', /"format":"uri".*\(format: \\"phone.*\(minItems: 2\)/],
  ['gemini', /"enum":\["v1"\].*"anyOf":\[\{"\$ref"/],
])("fits an answer's schema to what %s enforces", async (target, sentAs) => {
  const string = (more) => ({ type: 'string', ...more });
  const properties = {
    site: string({ format: 'uri' }),
    phone: string({ format: 'phone' }),
    code: string({ pattern: '^(?!x)' }),
    tags: { type: 'array', items: string(), minItems: 2 },
    version: string({ const: 'v1' }),
    owner: { $ref: '#/$defs/name', description: 'Who' },
  };
  const schema = {
    type: 'object',
    properties,
    required: Object.keys(properties),
    additionalProperties: false,
    $defs: { name: string() },
  };
  const { sdk, sent } = await connect(target, ['{}']);
  await sdk.generate({ messages: [user('Go')], response_format: { type: 'json_schema', schema } });
  expect(sent()).toMatch(sentAs);
});

it.each(['openai (chat)', 'openai (responses)', 'anthropic', 'gemini'])(
  '%s keeps the query of its base URL',
  async (target) => {
    const server = await mock(target, ['Hi']);
    const baseUrl = `${server.provider.baseUrl}/?api-version=2024-10-21`;
    await (await start({ providers: { it: { ...server.provider, baseUrl } } })).generate('Hi');
    expect(server.requests[0].path).toMatch(/\w[?&]api-version=2024-10-21$/);
  },
);

it("keeps the query for Gemini's embeddings too", async () => {
  let path;
  const site = await listen((request, response) => {
    path = request.url;
    response.end('{"embeddings":[{"values":[1]}]}');
  });
  await (await start({ providers: { gemini: { baseUrl: `${site.url}?v=1` } } })).embed({ input: 'a' });
  expect(path).toMatch(/:batchEmbedContents\?v=1$/);
});

describe.each([
  [
    'anthropic',
    { type: 'web_search_20250305', name: 'web_search' },
    /server_tool_use.*"query":"it".*web_search_tool_result.*"citations"/,
  ],
  ['openai (responses)', { type: 'web_search' }, /"reasoning".*web_search_call/],
  ['gemini', { googleSearch: {} }, /"toolCall".*"toolResponse"/],
  ['openrouter', { type: 'openrouter:web_search' }, /Found/],
])('the hosted tools of %s', (target, hosted, replayed) => {
  const sources = [{ url: 'https://a.example/1', title: 'One' }];
  const toolsIn = (server, index) => server.requests[index].body.tools;

  it('go beside ours, replay, and give their sources', async () => {
    const ours = ({ body }) => {
      const [first] = body.tools[0].functionDeclarations ?? body.tools;
      return { reasoning: 'Hm', sources, text: 'Found', calls: [{ name: (first.function ?? first).name }] };
    };
    const options = { settings: { hostedTools: [hosted] }, customTools: [tool('web.search', () => 'ours')] };
    const { sdk, server, sent } = await connect(target, [ours, { sources, text: 'Done' }, 'Yes'], options);
    const response = await sdk.generate('Search');
    expect(response).toMatchObject({ sources, tool_calls: [{ name: 'web.search', result: 'ours' }] });
    expect(toolsIn(server, 0)).toEqual([expect.anything(), hosted]);

    await sdk.generate({ messages: [user('Search'), ...JSON.parse(JSON.stringify(response.messages)), user('Sure?')] });
    expect([sent(), server.refusals]).toEqual([expect.stringMatching(replayed), []]);
  });

  it('are sent without ours, and not where tools are off', async () => {
    const { sdk, server } = await connect(target, ['Hi', 'Hi'], { settings: { hostedTools: [hosted] } });
    await sdk.generate('Hi');
    await sdk.generate({ messages: [user('Hi')], tool_choice: 'none' });
    expect([toolsIn(server, 0), toolsIn(server, 1)]).toEqual([[hosted], undefined]);
  });

  it('may stand in extraBody', async () => {
    const { sdk, server } = await connect(target, ['Hi'], {
      settings: { extraBody: { tools: [hosted] } },
      ...withWeather,
    });
    await sdk.generate('Hi');
    expect(toolsIn(server, 0)).toEqual([expect.anything(), hosted]);
  });
});
