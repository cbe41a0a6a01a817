import { once } from 'node:events';
import { createServer } from 'node:http';
import { mockServer } from '../../sdk/testing/mock-servers/index.js';
import { afterTest, start, tool } from '../support/runtime.js';

/** Every built-in provider, on each protocol that it speaks. */
export const TARGETS = {
  'openai (responses)': { protocol: 'openai-responses', model: 'gpt-6.2-sol' },
  'openai (chat)': { protocol: 'openai-chat', model: 'gpt-6.2-sol' },
  xai: { protocol: 'openai-chat', vendor: 'xai', model: 'grok-4.7' },
  deepseek: { protocol: 'openai-chat', vendor: 'deepseek', model: 'deepseek-flash' },
  mistral: { protocol: 'openai-chat', vendor: 'mistral', model: 'mistral-large-latest' },
  openrouter: { protocol: 'openai-chat', vendor: 'openrouter', model: 'anthropic/claude-sonnet-5.5' },
  anthropic: { protocol: 'anthropic', model: 'claude-sonnet-5-5' },
  'anthropic (4.5)': { protocol: 'anthropic', model: 'claude-haiku-4-5' },
  gemini: { protocol: 'gemini', model: 'gemini-3.8-flash' },
  'gemini (2.5)': { protocol: 'gemini', model: 'gemini-2.5-flash' },
  ollama: { protocol: 'ollama', model: 'mock' },
};

export const KEY = 'sk-test-0123456789abcdef';
export const PNG = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==';

export const weather = tool('weather.get', ({ city }) => `Sunny in ${city}`, {
  parameters: { type: 'object', properties: { city: { type: 'string' } }, required: ['city'] },
});

export async function mock(target, script, options = {}) {
  const { protocol, vendor, model } = TARGETS[target];
  const server = await mockServer(protocol, script, { vendor, apiKey: KEY, ...options });
  afterTest(() => server.close());
  return { ...server, provider: { ...server.provider, model } };
}

/** A runtime whose one provider, "it", talks to a strict mock. */
export async function connect(target, script, { settings, server: serverOptions, ...options } = {}) {
  const server = await mock(target, script, serverOptions);
  const providers = { it: { ...server.provider, ...settings } };
  const sdk = await start({ providers, retry: { maxRetries: 0 }, ...options });
  return { server, sdk, sent: (index = -1) => JSON.stringify(server.requests.at(index).body) };
}

/** A bare server, for bytes that no well-behaved mock would send. */
export async function listen(handler) {
  const server = createServer(handler);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  afterTest(() => server.close().closeAllConnections());
  return Object.assign(server, { url: `http://127.0.0.1:${server.address().port}` });
}

export const sse = (...events) =>
  events.map((event) => `data: ${typeof event === 'string' ? event : JSON.stringify(event)}\n\n`).join('');

export const user = (content) => ({ role: 'user', content });

export async function collect(stream) {
  const chunks = [];
  for await (const chunk of stream) chunks.push(chunk);
  return chunks;
}
