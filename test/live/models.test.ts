import { randomInt } from 'node:crypto';
import { describe, expect, it } from '@jest/globals';
import { ContextOverflowError } from 'toolpack-runtime';
import { firstSet, keyVariablesOf, VENDORS } from '../../providers/shared/vendors.js';
import { failureOf, folder, start } from '../support/runtime.js';

const { env } = process;
const { TOOLPACK_LIVE_OLLAMA: ollama, TOOLPACK_LIVE_LLAMA: llama } = env;
const { TOOLPACK_LIVE_MODEL: model, TOOLPACK_LIVE_EMBEDDING_MODEL: embeddingModel } = env;

const routesOf = (server, url) => ({
  [`${server}, Chat Completions`]: { type: 'openai', baseUrl: `${url}/v1`, model },
  [`${server}, Responses`]: { type: 'openai', api: 'responses', baseUrl: `${url}/v1`, model },
  [`${server}, Anthropic Messages`]: { type: 'anthropic', baseUrl: url, model },
});
const hosted = Object.keys(VENDORS)
  .map((type) => [type, { type, apiKey: firstSet(env, keyVariablesOf(type)) }])
  .filter(([type, { apiKey }]) => apiKey && type !== 'ollama');
const routes = {
  ...(ollama && { 'Ollama, its own API': { type: 'ollama', baseUrl: ollama, model }, ...routesOf('Ollama', ollama) }),
  ...(llama && routesOf('llama-server', llama)),
  ...Object.fromEntries(hosted),
};

const user = (content) => ({ role: 'user', content });
const question = (path) => user(`What is the code in ${path}?`);

/** Earlier turns that show a very small model what is wanted. A capable one does not need them. */
const examples = [
  ['alpha.txt', 317],
  ['notes.txt', 842],
  ['door.txt', 590],
].flatMap(([path, code], index) => {
  const call = {
    id: `call_${index}`,
    type: 'function',
    function: { name: 'fs.read_file', arguments: JSON.stringify({ path }) },
  };
  return [
    question(path),
    { role: 'assistant', content: null, tool_calls: [call] },
    { role: 'tool', tool_call_id: call.id, content: `code ${code}` },
    { role: 'assistant', content: `The code is ${code}.` },
  ];
});

const connect = (provider, options) => start({ providers: { live: provider }, baseContext: false, ...options });

it('has a server or a key to test with', () => {
  if (Object.keys(routes).length === 0)
    throw new Error('Set the variables that docs/providers.md lists under "Live tests".');
});

for (const [route, provider] of Object.entries(routes)) {
  const limits = provider.baseUrl ? { temperature: 0, max_tokens: 200 } : {};

  describe(route, () => {
    it('reads a real file through a tool, and answers from it', async () => {
      const code = String(randomInt(100, 1000));
      const cwd = await folder({ 'safe.txt': `code ${code}` });
      const sdk = await connect(provider, { cwd, tools: { enabled: true, enabledTools: ['fs.read_file'] } });
      const messages = [...examples, question('safe.txt')];
      const { content, tool_calls, usage } = await sdk.generate({ messages, tool_choice: 'required', ...limits });
      process.stdout.write(
        `${route}: ${JSON.stringify({ calls: tool_calls?.map((call) => call.arguments), content })}\n`,
      );
      expect(tool_calls?.[0]).toMatchObject({
        name: 'fs.read_file',
        isError: false,
        result: expect.stringContaining(code),
      });
      expect(content).toContain(code);
      expect(usage.prompt_tokens).toBeGreaterThan(0);
    });

    // These routes ignore a schema. It reaches the model only as a request in the prompt, which a small one disregards.
    const ignoresSchemas = /Anthropic Messages|llama-server, Responses/.test(route);
    (ignoresSchemas ? it.skip : it)('answers in the shape of a JSON Schema', async () => {
      const color = { type: 'string', enum: ['blue', 'green'] };
      const schema = { type: 'object', properties: { color }, required: ['color'], additionalProperties: false };
      const messages = [user('What color is the sky?')];
      const sdk = await connect(provider);
      const { content } = await sdk.generate({ messages, response_format: { type: 'json_schema', schema }, ...limits });
      expect(color.enum).toContain(JSON.parse(content).color);
    });
  });
}

const embedders = Object.entries(routes).filter(([route]) =>
  embeddingModel && /^Ollama, (its|Chat)/.test(route) ? true : ['openai', 'gemini', 'mistral'].includes(route),
);
for (const [route, provider] of embedders) {
  it(`${route}: puts like sentences closer than unlike ones`, async () => {
    const sdk = await connect(provider.baseUrl ? { ...provider, embeddingModel } : provider);
    const input = ['A cat sleeps on the sofa.', 'The kitten naps on the couch.', 'Interest rates rose in March.'];
    const [cat, kitten, rates] = (await sdk.embed({ input })).embeddings;
    const cosine = (a, b) => a.reduce((sum, x, index) => sum + x * b[index], 0) / Math.hypot(...a) / Math.hypot(...b);
    process.stdout.write(
      `${route}: ${cat.length} dimensions, like ${cosine(cat, kitten)}, unlike ${cosine(cat, rates)}\n`,
    );
    expect(cosine(cat, kitten)).toBeGreaterThan(cosine(cat, rates) + 0.1);
  });
}

for (const route of ['Ollama, its own API', 'llama-server, Chat Completions'].filter((name) => routes[name])) {
  it(`${route}: reports an overflow, and drops nothing silently`, async () => {
    const sdk = await connect({ ...routes[route], contextWindow: 2048 }, { compaction: { enabled: false } });
    const messages = [user('one two three '.repeat(20_000)), { role: 'assistant', content: 'Noted.' }, user('Go on.')];
    expect(await failureOf(sdk.generate({ messages, max_tokens: 5 }))).toBeInstanceOf(ContextOverflowError);
  });
}
