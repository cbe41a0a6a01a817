// The Toolpack API from end to end: real providers on strict mock servers, and real tools on real files.
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, it } from '@jest/globals';
import { glob } from 'tinyglobby';
import { AuthenticationError, createMode, createToolProject } from 'toolpack-runtime';
import { mockServer } from 'toolpack-runtime/testing';
import { launch, ROOT } from '../support/command.js';
import { afterTest, calling, failureOf, folder, start } from '../support/runtime.js';

/** Both vendors, with their keys and addresses in the environment. */
async function vendors(openAiScript = [], anthropicScript = []) {
  const openai = await mockServer('openai-chat', openAiScript, { apiKey: 'openai-key' });
  const anthropic = await mockServer('anthropic', anthropicScript, { apiKey: 'anthropic-key' });
  afterTest(() => Promise.all([openai.close(), anthropic.close()]));
  const env = {
    ...{ OPENAI_API_KEY: 'openai-key', OPENAI_BASE_URL: openai.provider.baseUrl },
    ...{ TOOLPACK_ANTHROPIC_KEY: 'anthropic-key', ANTHROPIC_BASE_URL: anthropic.provider.baseUrl },
  };
  return { openai, anthropic, env };
}
const saying = (content, more) => ({ messages: [{ role: 'user', content }], ...more });

it('answers, streams and changes provider in Agent mode, with all 77 tools loaded', async () => {
  const { openai, anthropic, env } = await vendors(['Paris.', { text: ['Once ', 'upon a time.'] }], ['Hello back.']);
  const sdk = await start({
    env,
    providers: { openai: {}, anthropic: {} },
    defaultProvider: 'openai',
    tools: true,
    defaultMode: 'agent',
  });

  expect((await sdk.generate('Which city is the capital of France?')).content).toBe('Paris.');
  let story = '';
  for await (const { delta } of sdk.stream(saying('Tell me a tale', { model: 'gpt-4.1' }))) story += delta;
  const greeting = await sdk.generate(saying('Hello there', { model: 'claude-sonnet-4-20250514' }), 'anthropic');

  expect([story, greeting.content, sdk.getClient().getToolRegistry().getNames().length]).toEqual([
    'Once upon a time.',
    'Hello back.',
    77,
  ]);
  expect([openai.requests[1].body.model, anthropic.requests[0].body.model]).toEqual([
    'gpt-4.1',
    'claude-sonnet-4-20250514',
  ]);
});

it.each(['openai', 'anthropic'])('plans a change to real files through %s, and carries it out', async (provider) => {
  const plan = {
    summary: 'Add it',
    steps: [{ description: 'Write it', expectedTools: ['fs.write_file'] }, { description: 'Check it' }],
  };
  const script = [
    calling('submit_plan', plan),
    calling('fs.write_file', { path: 'api.js', content: 'export {};' }),
    'Written.',
    calling('fs.read_file', { path: 'api.js' }),
    'It is there.',
  ];
  const servers = await vendors(script, script);
  const cwd = await folder();
  const sdk = await start({ cwd, env: servers.env, provider, tools: true, defaultMode: 'agent' });

  const { content, tool_calls } = await sdk.generate('Build me an API');
  expect([content, tool_calls.map(({ name }) => name), servers[provider].refusals]).toEqual([
    'It is there.',
    ['fs.write_file', 'fs.read_file'],
    [],
  ]);
  expect(await readFile(join(cwd, 'api.js'), 'utf8')).toBe('export {};');
});

it('narrows the built-in tools by mode and by category', async () => {
  const { openai, env } = await vendors(() => 'Fine.');
  const reader = createMode({
    ...{ name: 'reader', displayName: 'Reader', systemPrompt: 'Only read.' },
    ...{ allowedToolCategories: ['filesystem', 'coding', 'version-control'], blockedTools: ['fs.write_file'] },
  });
  const silent = createMode({ name: 'silent', displayName: 'Silent', systemPrompt: 'Only talk.', blockAllTools: true });
  const sdk = await start({ env, provider: 'openai', tools: true, customModes: [reader, silent] });
  for (const mode of ['reader', 'silent', 'chat']) {
    sdk.setMode(mode);
    await sdk.generate('Hello');
  }
  await (
    await start({ env, provider: 'openai', tools: { enabled: true, enabledToolCategories: ['diff', 'cloud'] } })
  ).generate('Hello');
  expect(openai.requests.map(({ body }) => body.tools?.length)).toEqual([18 + 12 + 9 - 1, undefined, 5 + 9, 3 + 3]);
});

it('takes a whole tools section and a logging section from toolpack.config.json', async () => {
  const tools = {
    ...{ enabled: true, autoExecute: true, maxToolRounds: 5, toolChoicePolicy: 'auto', resultMaxChars: 20_000 },
    ...{
      enabledTools: [],
      enabledToolCategories: [],
      additionalConfigurations: { webSearch: { tavilyApiKey: 'a', braveApiKey: 'b' } },
    },
    toolSearch: {
      enabled: true,
      alwaysLoadedTools: ['web.search'],
      alwaysLoadedCategories: [],
      searchResultLimit: 5,
      cacheDiscoveredTools: true,
    },
  };
  const cwd = await folder({
    'toolpack.config.json': { tools, logging: { enabled: true, filePath: './own.log', level: 'info' } },
  });
  const { openai, env } = await vendors([calling('tool.search', { query: 'who last changed each line' }), 'Found it.']);
  const sdk = await start({ cwd, env, provider: 'openai' });
  await sdk.generate('Find a tool');
  await sdk.disconnect();

  const [before, after] = openai.requests.map(({ body }) => body.tools.map((tool) => tool.function.name));
  expect([before, after.includes('git_blame')]).toEqual([['tool_search', 'web_search'], true]);
  expect(await readFile(join(cwd, 'own.log'), 'utf8')).toContain('"name":"tool.search"');
});

it('loads a project later, whose tool has defaults and reports an error as data', async () => {
  const { env } = await vendors([calling('weather.forecast', { city: 'Oslo' }), 'No forecast.']);
  const sdk = await start({ env, provider: 'openai' });
  const forecast = {
    ...{ name: 'weather.forecast', displayName: 'Forecast', description: 'The coming days', category: 'weather' },
    parameters: {
      type: 'object',
      properties: { city: { type: 'string' }, days: { type: 'integer', default: 3 } },
      required: ['city'],
    },
    execute: async ({ city, days }) => JSON.stringify({ error: 'unavailable', city, days }),
  };
  const details = {
    name: 'weather',
    displayName: 'Weather',
    version: '1.0.0',
    description: '',
    category: 'weather',
    author: 'Us',
  };
  await sdk.loadToolProject(createToolProject({ key: 'weather-tools', ...details, tools: [forecast] }));
  expect((await sdk.generate(saying('Rain?'))).tool_calls).toMatchObject([
    { name: 'weather.forecast', result: '{"error":"unavailable","city":"Oslo","days":3}' },
  ]);
});

it('lists models with their capabilities, and needs a key only for the default provider', async () => {
  const sdk = await start({ env: { OPENAI_API_KEY: 'unused' }, providers: { openai: {}, anthropic: {} } });
  expect((await sdk.listProviders()).map(({ name, type }) => `${name} ${type}`)).toEqual([
    'openai built-in',
    'anthropic built-in',
  ]);
  expect((await sdk.listModels()).find(({ id }) => id === 'gpt-4.1')).toMatchObject({
    provider: 'openai',
    capabilities: { toolCalling: true, vision: true },
    contextWindow: 1_047_576,
  });
  expect(await failureOf(start({ provider: 'anthropic' }))).toBeInstanceOf(AuthenticationError);
});

it('starts with every provider and pack without importing a vendor SDK, a driver or a compiler', async () => {
  const cwd = await folder({
    'hooks.mjs':
      "import { writeSync } from 'node:fs'; export const load = (url, context, next) => (writeSync(1, url + '\\n'), next(url, context));",
    'main.mjs': `import { register } from 'node:module';
      register('./hooks.mjs', import.meta.url);
      const { Toolpack } = await import(${JSON.stringify(join(ROOT, 'dist/index.js'))});
      const providers = { openai: { apiKey: 'unused' }, anthropic: {}, gemini: {}, ollama: { baseUrl: 'http://127.0.0.1:1' } };
      await (await Toolpack.init({ providers, tools: true })).disconnect();`,
  });
  const { code, stdout } = await (await launch(process.execPath, ['main.mjs'], { cwd })).done;
  expect([code, stdout.includes('dist/index.js')]).toEqual([0, true]);
  expect(stdout).not.toContain('node_modules');
  // Some packages are bundled, so they are looked for by what only their code says.
  const HEAVY = /X-Stainless-Lang|NOT SUPPORTED: keyword/;
  const isHeavy = async (file) => HEAVY.test(await readFile(file, 'utf8'));
  const loaded = stdout.split('\n').filter((url) => url.startsWith('file:'));
  for (const url of loaded) expect([url, await isHeavy(new URL(url))]).toEqual([url, false]);
  const built = await Promise.all((await glob('dist/*.js')).map(isHeavy));
  expect(built.filter(Boolean).length).toBeGreaterThanOrEqual(3);
});
