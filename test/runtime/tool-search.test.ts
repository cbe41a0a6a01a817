import { setTimeout } from 'node:timers/promises';
import { describe, expect, it } from '@jest/globals';
import { scripted } from 'toolpack-runtime/testing';
import { recallAtFive } from '../../bench/tool-search-sample.js';
import { calling, folder, start, startScripted, tapping, tool } from '../support/runtime.js';

const described = (name, description, category = 'misc') => tool(name, undefined, { description, category });
const customTools = [
  described('mail.send', 'Sends an email message', 'mail'),
  described('mail.list', 'Lists email messages', 'mail'),
  described('getWeatherForecast', 'Tomorrow, by city'),
  described('fs.read_file', 'Reads a file'),
];
const searching = (query, more) => calling('tool.search', { query, ...more });
const shown = (model) => model.requests.map(({ tools }) => tools.map(({ name }) => name));
const found = ({ result, content = result }) => JSON.parse(content).tools.map(({ name }) => name);
const on = (toolSearch = {}, more = {}) => ({
  customTools,
  tools: { toolSearch: { enabled: true, ...toolSearch } },
  ...more,
});

describe('tool search', () => {
  it('keeps a read behind a write, when neither tool was shown', async () => {
    const calls = [
      { name: 'fs_write_file', arguments: { path: 'a.txt', content: 'new' } },
      { name: 'fs_read_file', arguments: { path: 'a.txt' } },
    ];
    const { sdk } = await startScripted([{ calls }, 'ok'], {
      cwd: await folder({ 'a.txt': 'old' }),
      tools: { enabled: true, toolSearch: { enabled: true, alwaysLoadedTools: [] } },
      plugins: [tapping('toolGuard', ({ name }) => name === 'fs.write_file' && setTimeout(50))],
    });
    expect((await sdk.generate('Go')).tool_calls[1].result).toBe('new');
  });

  it('shows what is always loaded, then what was found, in later runs too', async () => {
    const { sdk, model } = await startScripted(
      [searching('forecasting the weather'), calling('getWeatherForecast'), 'ok', 'ok'],
      on(),
    );
    const { tool_calls } = await sdk.generate('Go');
    await sdk.generate('Again');
    expect(JSON.parse(tool_calls[0].result)).toMatchObject({
      found: 1,
      tools: [{ name: 'getWeatherForecast', parameters: {}, relevanceScore: expect.any(Number) }],
    });
    expect([shown(model)[0], shown(model)[3]]).toEqual([
      ['tool.search', 'fs.read_file'],
      ['tool.search', 'fs.read_file', 'getWeatherForecast'],
    ]);
  });

  it('follows its settings, and a mode overrides them', async () => {
    const settings = {
      alwaysLoadedTools: [],
      alwaysLoadedCategories: ['misc'],
      searchResultLimit: 1,
      cacheDiscoveredTools: false,
    };
    const options = on(settings, { modeOverrides: { agent: { toolSearch: { enabled: false } } } });
    const { sdk, model } = await startScripted([searching('sending email'), 'ok', 'ok', 'ok'], options);
    await sdk.generate('Go');
    await sdk.generate('Again');
    await sdk.getClient().generate({ messages: [{ role: 'user', content: 'Go' }], mode: 'agent' });
    const fixed = ['tool.search', 'getWeatherForecast', 'fs.read_file'];
    expect(shown(model)).toEqual([fixed, [...fixed, 'mail.send'], fixed, customTools.map(({ name }) => name)]);
  });

  it('finds only permitted tools, by category too, and runs one that was never shown', async () => {
    const script = [
      searching('email file'),
      searching('email file', { category: 'mail' }),
      calling('getWeatherForecast'),
      'ok',
    ];
    const customModes = [
      {
        name: 'm',
        displayName: 'M',
        systemPrompt: '',
        allowedToolCategories: ['mail', 'misc'],
        blockedTools: ['mail.send'],
      },
    ];
    const { sdk } = await startScripted(script, on({}, { customModes, defaultMode: 'm' }));
    const { tool_calls } = await sdk.generate('Go');
    expect([found(tool_calls[0]).sort(), found(tool_calls[1]), tool_calls[2].result]).toEqual([
      ['fs.read_file', 'mail.list'],
      ['mail.list'],
      'ok',
    ]);
  });

  it('is current after a reload', async () => {
    const sdk = await start(on());
    expect(found(await sdk.callTool('tool.search', { query: 'email' }))).toHaveLength(2);
    await sdk.plugins.unload('mail_list-tool');
    await sdk.plugins.load(described('mail.send', 'Posts a letter'));
    expect([
      found(await sdk.callTool('tool.search', { query: 'email' })),
      found(await sdk.callTool('tool.search', { query: 'letters' })),
    ]).toEqual([[], ['mail.send']]);
  });

  it("switches itself on past the provider's cap, and never shows more than the cap", async () => {
    const many = Array.from({ length: 238 }, (_, index) => described(`t${index}`, `Handles topic${index % 40}x`));
    const model = scripted([searching('topic1x'), searching('topic2x'), searching('t237'), 'ok'], { maxTools: 8 });
    await (await start({ plugins: [model], customTools: many })).generate('Go');
    expect(shown(model).map(({ length }) => length)).toEqual([1, 6, 8, 8]);
    expect(shown(model)[3]).toEqual(expect.arrayContaining(['tool.search', 't237', 't2']));
  });

  it('shows what it finds even when the always loaded tools would fill the cap', async () => {
    const many = Array.from({ length: 20 }, (_, index) => described(`t${index}`, 'A tool'));
    const model = scripted([searching('t19'), 'ok'], { maxTools: 8 });
    const settings = { alwaysLoadedCategories: ['misc'], searchResultLimit: 1 };
    await (await start(on(settings, { plugins: [model], customTools: many }))).generate('Go');
    expect(shown(model)[1]).toEqual(['tool.search', 't0', 't1', 't2', 't3', 't4', 't5', 't19']);
  });

  it.each([
    [{ query: '明天的天气' }, 'weather'],
    [{ query: 'cafe\u0301' }, 'menu'],
    [{ query: 'menu', category: 'Misc' }, 'menu'],
  ])('finds a tool by %j', async (args, name) => {
    const sdk = await start(on({}, { customTools: [described('weather', '查询城市天气'), described('menu', 'Café')] }));
    expect(found(await sdk.callTool('tool.search', args))).toEqual([name]);
  });

  it('ranks by meaning too when it has embeddings, embeds each tool once, and carries on when they fail', async () => {
    const batches = [];
    const embed = async ({ input }) => {
      if (batches.push(input.length) > 2) throw new Error('down');
      return { embeddings: input.map((text) => (/umbrella|Weather/.test(text) ? [1, 0] : [0, 1])) };
    };
    const sdk = await start(on({ embedding: { model: 'e' } }, { plugins: [scripted([], { embed })] }));
    const best = async (query) => found(await sdk.callTool('tool.search', { query }))[0];
    expect([await best('umbrella needed?'), await best('send'), await best('list'), batches]).toEqual([
      'getWeatherForecast',
      'mail.send',
      'mail.list',
      [5, 1, 1],
    ]);
  });

  const sample = process.env.TOOLPACK_TOOL_SEARCH;
  (sample ? it : it.skip)(
    'has a recall at 5 of at least 0.62 on the ToolE sample',
    async () => {
      expect(await recallAtFive(sample)).toBeGreaterThanOrEqual(0.62);
    },
    180_000,
  );
});

describe("show: 'core'", () => {
  const own = (count) => Array.from({ length: count }, (_, index) => tool(`own${index}`));
  const core = (more, tools) => ({ tools: { enabled: true, show: 'core', ...tools }, ...more });

  it('adds what a search finds at the end, and lets any other tool be called', async () => {
    const script = [searching('git commit history'), calling('system_cwd'), 'ok'];
    const { sdk, model } = await startScripted(script, core());
    const [search, cwd] = (await sdk.generate('Go')).tool_calls;
    const [before, after] = shown(model);
    expect(found(search)).toContain('git_log');
    expect([after.slice(0, before.length), after.includes('git.log')]).toEqual([before, true]);
    expect(cwd.result).toContain('toolpack-');
  });

  it.each([
    [20, true],
    [21, false],
  ])("with %i of the user's own tools, shows them: %s", async (count, isShown) => {
    const { sdk, model } = await startScripted(
      ['ok'],
      core({ customTools: [...own(count), tool('vital', undefined, { core: true })] }),
    );
    await sdk.generate('Go');
    expect(shown(model)[0].filter((name) => /^(own0|vital)$/.test(name))).toEqual(
      isShown ? ['own0', 'vital'] : ['vital'],
    );
  });

  it('shows a short list whole', async () => {
    const { sdk, model } = await startScripted(['ok'], core({}, { enabledToolCategories: ['diff'] }));
    await sdk.generate('Go');
    expect(shown(model)).toEqual([['diff.create', 'diff.apply', 'diff.preview']]);
  });

  it.each([
    [undefined, false],
    ['a-long-token', true],
  ])('with the Netlify token %s, finds its tools: %s', async (token, isFound) => {
    const { sdk } = await startScripted([searching('deploy a site'), 'ok'], core({ netlify: { token } }));
    expect(found((await sdk.generate('Go')).tool_calls[0]).includes('cloud_deploy')).toBe(isFound);
  });
});
