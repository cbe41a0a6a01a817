import { expect, it } from '@jest/globals';
import { ProviderError } from '../../sdk/index.js';
import { scripted } from '../../sdk/testing/index.js';
import { calling, failureOf, start, tapping, tool } from '../support/runtime.js';
import { connect, listen, mock, user } from './support.js';

const down = { failure: { status: 503 } };
const retry = { initialDelayMs: 0 };

it('tries twice more, and then gives the last error', async () => {
  const { sdk, server } = await connect('anthropic', () => down, { retry });
  expect((await failureOf(sdk.generate('Hi'))).statusCode).toBe(503);
  expect(server.requests).toHaveLength(3);
});

it('gives each reply of a run its own retries', async () => {
  const script = [down, calling('step'), down, down, calling('step'), down, down, 'Done'];
  const { sdk } = await connect('xai', script, { retry, customTools: [tool('step')] });
  expect((await sdk.generate('Go')).content).toBe('Done');
});

it("waits for the server's delay in place of its own", async () => {
  const waits = [];
  const plugins = [tapping('log', ({ message }) => waits.push(...(message.match(/\d+ ms/) ?? [])))];
  const script = [
    { failure: { status: 429, headers: { 'retry-after-ms': '20' } } },
    { failure: { status: 503, headers: { 'retry-after': new Date(0).toUTCString() } } },
    'Done',
  ];
  const { sdk } = await connect('xai', script, { plugins, retry: { initialDelayMs: 50_000 } });
  await sdk.generate('Hi');
  expect(waits).toEqual(['20 ms', '0 ms']);
});

it.each([
  { status: 400 },
  { status: 401, headers: { 'x-should-retry': 'true' } },
  { status: 402 },
  { status: 429, code: 'insufficient_quota' },
  { status: 429, headers: { 'retry-after': '3600' } },
  { status: 500, headers: { 'x-should-retry': 'false' } },
])('does not retry %j', async (failure) => {
  const { sdk, server } = await connect('openai (responses)', [{ failure }, 'Never'], { retry });
  await failureOf(sdk.generate('Hi'));
  expect(server.requests).toHaveLength(1);
});

it('stops waiting when the run is aborted', async () => {
  const controller = new AbortController();
  const plugins = [tapping('log', ({ plugin }) => plugin === 'retry' && controller.abort())];
  const { sdk } = await connect('xai', () => down, {
    plugins,
    retry: { initialDelayMs: 600_000, maxDelayMs: 600_000 },
  });
  expect((await failureOf(sdk.generate({ messages: [user('Hi')], signal: controller.signal }))).name).toBe(
    'AbortError',
  );
});

it('retries a reply that held only a signature, and drops the signature', async () => {
  const replies = [
    (reply) => {
      reply.seal('reasoning', { signature: 'abc' });
      throw new ProviderError('Overloaded', undefined, 503);
    },
    (reply) => reply.text('Done'),
  ];
  const stream = async (_request, reply) => replies.shift()(reply) ?? { finishReason: 'stop' };
  const stored = [];
  const plugins = [
    { name: 'own', defaultModel: () => 'm', stream },
    tapping('entryCommit', ({ content }) => void stored.push(content)),
  ];
  await (await start({ plugins, retry })).generate('Hi');
  expect(stored).toEqual([[{ type: 'text', text: 'Done' }]]);
});

it('retries the search for a default model', async () => {
  let searches = 0;
  const defaultModel = async () => {
    if (++searches < 3) throw new ProviderError('Starting up', undefined, 503);
    return 'found';
  };
  const model = scripted(['Done'], { defaultModel });
  await (await start({ plugins: [model], retry })).generate('Hi');
  expect(model.requests.map((request) => request.model)).toEqual(['found']);
});

it.each(['any', undefined])('turns to a fallback when Ollama is down and its model is %s', async (model) => {
  const dead = await listen((request) => request.socket.destroy());
  const spare = await mock('anthropic', ['From Claude']);
  const sdk = await start({
    providers: { ollama: { baseUrl: dead.url, model }, spare: spare.provider },
    retry: { ...retry, fallbacks: [{ provider: 'spare' }] },
  });
  expect((await sdk.generate('Go')).content).toBe('From Claude');
});

it('goes through the fallbacks in order, and stays with the one that works', async () => {
  const broke = { failure: { status: 429, code: 'insufficient_quota' } };
  const first = await mock('openai (chat)', [down, down, broke]);
  const second = await mock('anthropic', [calling('step'), 'From Claude']);
  const sdk = await start({
    providers: { first: first.provider, second: second.provider },
    retry: { ...retry, maxRetries: 1, fallbacks: ['gpt-6-luna', { provider: 'second' }] },
    customTools: [tool('step')],
  });
  expect((await sdk.generate('Go')).content).toBe('From Claude');
  expect([...first.requests, ...second.requests].map(({ body }) => body.model)).toEqual([
    ...['gpt-6.2-sol', 'gpt-6.2-sol', 'gpt-6-luna'],
    ...['claude-sonnet-5-5', 'claude-sonnet-5-5'],
  ]);
});
