import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, it } from '@jest/globals';
import { mock } from '../providers/support.js';
import { calling, failureOf, folder, plugin, start, startScripted, tool } from '../support/runtime.js';

const source = (manifest, body = '') =>
  `export default { manifest: ${JSON.stringify({ version: '1.0.0', apiVersion: 1, ...manifest })},\n setup(ctx, config) { ${body} } };`;
const echo = source(
  {
    name: 'echo',
    configSchema: {
      type: 'object',
      properties: { a: { type: 'number', default: 1 }, b: { type: 'object' } },
      additionalProperties: false,
    },
  },
  "ctx.add('tools', { name: ctx.name, description: '', parameters: {}, execute: () => config });",
);
const configOf = async (sdk, name = 'echo') => JSON.parse((await sdk.callTool(name)).content);
const names = (sdk) => sdk.plugins.list().map(({ name }) => name);

describe('a config file', () => {
  const json = JSON.stringify({ plugins: [{ use: './echo.js', config: { a: 2 } }] }, null, 2);
  const yaml = '\nplugins:\n\n  - use: ./echo.js\n    config:\n      a: 2\n';
  it.each([
    ['toolpack.config.json', json],
    ['toolpack.config.json', `\uFEFF${json.replaceAll('\n', '\r\n')}\r\n\r\n`],
    ['toolpack.config.json', '// Ours\n{ "plugins": [{ "use": ".//echo.js", /* two */ "config": { "a": 2, }, },], }'],
    ['toolpack.config.jsonc', json],
    ['Toolpack.Config.JSON', json],
    ['toolpack.config.TS', `export default ${json} as object`],
    ['toolpack.config.yaml', yaml],
    ['toolpack.config.yml', `\uFEFF${yaml.replaceAll('\n', '\r\n')}`],
    ['toolpack.config.ts', `\uFEFFconst config: object = ${json};\r\nexport default config;`],
    ['toolpack.config.mjs', `export default ${json}`],
    ['toolpack.config.cjs', `module.exports = ${json}`],
  ])('works as %s (%#)', async (name, text) => {
    expect(await configOf(await start({ cwd: await folder({ [name]: text, 'echo.js': echo }) }))).toEqual({ a: 2 });
  });

  it('has its error named by line, past a comment', async () => {
    const cwd = await folder({ 'toolpack.config.json': '{ // Ours\n"tools": true\n"watch": false }' });
    expect((await failureOf(start({ cwd }))).message).toContain('line 3: CommaExpected');
  });

  it('takes a vendor in any letter case', async () => {
    const { provider } = await mock('openai (chat)', () => 'Hello');
    for (const providers of [{ it: { ...provider, type: 'OPENAI' } }, { OpenAI: { ...provider, type: undefined } }])
      expect((await (await start({ providers })).generate('Hi')).content).toBe('Hello');
  });

  it.each(['name', 'displayName', 'systemPrompt'])('names the %s that a mode lacks', async (field) => {
    const mode = { name: 'm', displayName: 'M', systemPrompt: '', allowedTools: [] };
    delete mode[field];
    expect((await failureOf(start({ customModes: [mode] }))).message).toContain(`a mode, but has no "${field}"`);
  });

  it('may be empty', async () => {
    expect(names(await start({ cwd: await folder({ 'toolpack.config.json': '\uFEFF\r\n' }) }))).toContain('loop');
  });

  it('resolves paths against itself', async () => {
    const cwd = await folder({
      'etc/toolpack.config.json': { plugins: ['./echo'], workspaceRoot: '../work' },
      'etc/echo.ts': echo,
    });
    const sdk = await start({ cwd, configPath: 'etc', customTools: [tool('root', (_, ctx) => ctx.workspaceRoot)] });
    expect(await configOf(sdk)).toEqual({ a: 1 });
    expect((await sdk.callTool('root')).content).toBe(join(cwd, 'work'));
  });

  it('lies over the files that it imports, whose lists add up', async () => {
    const cwd = await folder({
      'toolpack.config.json': {
        $import: ['./etc/a.yaml', './b.mjs'],
        plugins: ['./echo.js'],
        tools: { enabled: false },
      },
      'etc/a.yaml':
        '\uFEFF$import: ./empty.json\r\nplugins: [logging]\r\ntools: { enabled: true, resultMaxChars: 300 }',
      'etc/empty.json': '',
      'b.mjs': "export default { plugins: ['plugin-tools'] }",
      'echo.js': echo,
    });
    const sdk = await start({ cwd, customTools: [tool('room', (_, { maxChars }) => maxChars)] });
    expect(names(sdk)).toEqual(expect.arrayContaining(['logging', 'plugin-tools', 'echo']));
    expect(names(sdk)).not.toContain('fs-tools');
    expect((await sdk.callTool('room')).content).toBe('300');
  });

  it.each([
    ['./toolpack.config.json', /form a circle/],
    ['./none.json', /There is no file .*none\.json/],
    [7, /must be a path or a list of paths/],
  ])('cannot import %s', async ($import, message) => {
    const cwd = await folder({ 'toolpack.config.json': { $import } });
    expect(await failureOf(start({ cwd }))).toMatchObject({
      code: 'CONFIG_UNREADABLE',
      message: expect.stringMatching(message),
    });
  });

  it('does not run the config of cosmiconfig itself', async () => {
    const cwd = await folder({ 'toolpack.config.json': '{}', '.config/config.js': 'throw new Error("ran")' });
    expect(names(await start({ cwd }))).toContain('loop');
  });
});

describe('plugins.load', () => {
  it('replaces the config with a new one, and keeps it when given none', async () => {
    const cwd = await folder({ 'echo.js': echo });
    const sdk = await start({ cwd, plugins: [{ use: './echo.js', config: { a: 2, b: { x: 1 } } }] });
    await sdk.plugins.load({ use: './echo.js', config: { b: { y: 1 } } });
    expect(await configOf(sdk)).toEqual({ a: 1, b: { y: 1 } });
    await sdk.plugins.load('./echo.js');
    expect(await configOf(sdk)).toEqual({ a: 1, b: { y: 1 } });
    await sdk.plugins.load({ use: './echo.js', config: {} });
    expect(await configOf(sdk)).toEqual({ a: 1 });
  });

  it('does not undo the security section', async () => {
    const sdk = await start({ tools: true, security: { allowShell: false } });
    await sdk.plugins.load({ use: 'policy', config: { allowNetwork: false } });
    expect((await sdk.callTool('exec.run', { command: 'true' })).content).toContain('security.allowShell');
  });
});

describe('layers', () => {
  const files = {
    'echo.js': echo,
    'toolpack.config.json': { plugins: [{ use: './echo.js', config: { a: 2, b: { x: 1 } } }] },
  };

  it('merge a plugin by its path or by its name', async () => {
    for (const use of ['./echo.js', 'echo']) {
      const sdk = await start({ cwd: await folder(files), plugins: [{ use, config: { b: { y: 2 } } }] });
      expect(await configOf(sdk)).toEqual({ a: 2, b: { x: 1, y: 2 } });
    }
  });

  it('can switch a plugin off, even a broken one', async () => {
    expect(names(await start({ cwd: await folder(files), plugins: [{ use: 'echo', enabled: false }] }))).not.toContain(
      'echo',
    );
    const broken = await folder({ ...files, 'echo.js': '(' });
    expect(names(await start({ cwd: broken, plugins: [{ use: './echo.js', enabled: false }] }))).not.toContain('echo');
  });

  it('can list one plugin under two names', async () => {
    const sdk = await start({
      cwd: await folder(files),
      plugins: [{ use: './echo.js', name: 'twin', config: { a: 3 } }],
    });
    expect([(await configOf(sdk)).a, (await configOf(sdk, 'twin')).a]).toEqual([2, 3]);
  });

  it('let an entry configure or disable a file that a glob matches, in either order', async () => {
    const cwd = await folder({ 'p/echo.js': echo, 'p/off.js': '(', 'p/_helper.js': '', 'p/echo.test.js': '(' });
    const list = ['./p/*.js', { use: './p/echo.js', config: { a: 5 } }, { use: './p/off.js', enabled: false }];
    for (const plugins of [list, list.toReversed()])
      expect(await configOf(await start({ cwd, plugins }))).toEqual({ a: 5 });
  });

  it("keep a file's tools section under a boolean", async () => {
    const cwd = await folder({ 'toolpack.config.json': { tools: { enabled: true, resultMaxChars: 3 } } });
    const sdk = await start({ cwd, tools: false, customTools: [tool('long', () => 'abcdef')] });
    expect(sdk.getClient().getToolRegistry().getNames()).toEqual(['long']);
    expect((await sdk.callTool('long')).content).toMatch(/^abc\n\[Cut/);
  });

  it('put the environment over the file, and the init options over both', async () => {
    const cwd = await folder({ 'toolpack.config.json': { logging: { filePath: 'file.log', level: 'error' } } });
    const env = { TOOLPACK_SDK_LOG_FILE: 'env.log', TOOLPACK_SDK_LOG_LEVEL: 'WARN' };
    const { sdk } = await startScripted(['hi'], { cwd, env, logging: { level: 'info' } });
    await sdk.generate('hi');
    await sdk.disconnect();
    expect(await readFile(join(cwd, 'env.log'), 'utf8')).toContain('"level":"info","type":"run_end"');
  });

  it('let a full plugin replace a core one, but not a tool project of the same name', async () => {
    const own = plugin('loop', (ctx) => ctx.tap('runStrategy', () => ({ text: 'mine', finishReason: 'stop' })));
    expect((await (await start({ plugins: [own] })).generate('hi')).content).toBe('mine');
    const manifest = { key: 'policy', name: 'p', displayName: 'P', version: '1.0.0', description: '', category: 'c' };
    await expect(start({ customTools: [{ manifest, tools: [] }] })).rejects.toMatchObject({ code: 'PLUGIN_DUPLICATE' });
  });

  it('share nothing between two runtimes', async () => {
    const [a, b] = [await startScripted([calling('only')], { customTools: [tool('only')] }), await startScripted([])];
    a.sdk.setMode('chat');
    expect([b.sdk.getMode(), (await b.sdk.callTool('only')).isError]).toEqual([null, true]);
  });
});

describe('start-up fails with a code, the file, the plugin and the field', () => {
  const listing = (...plugins) => ({ 'toolpack.config.json': { plugins } });
  const one = (manifest, body) => ({ ...listing('./a.js'), 'a.js': source({ name: 'a', ...manifest }, body) });
  const two = (a, b) => ({
    ...listing('./a.js', './b.js'),
    'a.js': source({ name: 'a', ...a }),
    'b.js': source({ name: 'b', ...b }),
  });
  const place = '"a" \\(toolpack.config.json, plugins\\[0\\]\\)';

  it.each([
    [
      'broken JSON',
      { 'toolpack.config.json': '{\n"tools": tru,\n}' },
      'CONFIG_UNREADABLE',
      /toolpack.config.json cannot be read/,
    ],
    ['broken YAML', { 'toolpack.config.yaml': 'a: [' }, 'CONFIG_UNREADABLE', /toolpack.config.yaml/],
    ['UTF-16', { 'toolpack.config.json': Buffer.from('\uFEFF{}', 'utf16le') }, 'CONFIG_UNREADABLE', /Save it as UTF-8/],
    ['an array', { 'toolpack.config.json': '[]' }, 'CONFIG_UNREADABLE', /must hold an object/],
    [
      'another letter case',
      { 'toolpack.config.json': { Plugins: [] } },
      'CONFIG_INVALID',
      /toolpack.config.json: "Plugins".*Did you mean "plugins"/,
    ],
    [
      'a misspelt field',
      { 'toolpack.config.json': { tools: { maxToolRound: 1 } } },
      'CONFIG_INVALID',
      /: "tools.maxToolRound" is not a known field. Did you mean "maxToolRounds"\?$/,
    ],
    [
      'a wrong type',
      { 'toolpack.config.json': { tools: 'yes' } },
      'CONFIG_INVALID',
      /"tools" must be boolean or object, not a string/,
    ],
    [
      'a wrong choice',
      { 'toolpack.config.json': { logging: { level: 'inf' } } },
      'CONFIG_INVALID',
      /"logging.level".*Did you mean "info"/,
    ],
    [
      'a misspelt entry',
      listing({ use: 'loop', confg: {} }),
      'CONFIG_INVALID',
      /plugins\[0\]: "confg".*Did you mean "config"/,
    ],
    ['an unknown built-in', listing('loging'), 'PLUGIN_NOT_FOUND', /plugins\[0\].*Did you mean "logging"/],
    ['a missing file', listing('./none.ts'), 'PLUGIN_NOT_FOUND', /none\.ts/],
    ['an entry listed twice', listing('logging', 'logging'), 'PLUGIN_DUPLICATE', /plugins\[1\].*plugins\[0\]/],
    ['a bad version', one({ version: 'one' }), 'PLUGIN_MANIFEST_INVALID', new RegExp(`${place}.*"version"`)],
    ['a bad API version', one({ apiVersion: 2 }), 'PLUGIN_MANIFEST_INVALID', /"apiVersion" must be 1, not 2/],
    ['a misspelt manifest field', one({ require: {} }), 'PLUGIN_MANIFEST_INVALID', /Did you mean "requires"/],
    ['a bad range', one({ requires: { loop: 'newest' } }), 'PLUGIN_MANIFEST_INVALID', /"requires.loop"/],
    ['a bad config schema', one({ configSchema: { type: 'thing' } }), 'PLUGIN_MANIFEST_INVALID', /"configSchema"/],
    [
      'bad plugin config',
      { ...listing({ use: './echo.js', config: { a: 'x' } }), 'echo.js': echo },
      'PLUGIN_CONFIG_INVALID',
      /"echo" \(toolpack.config.json, plugins\[0\]\).*"a" must be number/,
    ],
    [
      'a missing dependency',
      one({ requires: { exectuor: '*' } }),
      'PLUGIN_DEPENDENCY_MISSING',
      new RegExp(`${place}.*Did you mean "executor"`),
    ],
    [
      'a dependency out of range',
      two({ requires: { b: '^2' } }, { version: '1.4.0' }),
      'PLUGIN_DEPENDENCY_MISSING',
      /needs "b" \^2, but 1.4.0 is loaded/,
    ],
    ['a cycle', two({ requires: { b: '*' } }, { requires: { a: '*' } }), 'PLUGIN_DEPENDENCY_CYCLE', /a -> b -> a/],
    ['a duplicate name', two({}, { name: 'a' }), 'PLUGIN_DUPLICATE', /plugins\[1\].*a\.js/],
    [
      'a missing package',
      one({ packages: { 'no-such-pkg': '^1' } }),
      'PLUGIN_PACKAGE_MISSING',
      /npm install "no-such-pkg@\^1"/,
    ],
    [
      'a package out of range',
      { ...one({ packages: { old: '^2' } }), 'node_modules/old/package.json': { version: '1.0.0', exports: {} } },
      'PLUGIN_PACKAGE_MISSING',
      /1.0.0 is installed/,
    ],
    [
      'an unknown hook',
      one({}, "ctx.tap('toolGaurd', () => {})"),
      'HOOK_UNKNOWN',
      new RegExp(`${place}.*Did you mean "toolGuard"\\?\\s+at .*a\\.js:2`),
    ],
    ['a hook declared anew', one({ hooks: { toolGuard: 'series' } }), 'HOOK_DUPLICATE', /"toolGuard"/],
    ['an unknown collection', one({}, "ctx.add('tool', { name: 'x' })"), 'COLLECTION_UNKNOWN', /Did you mean "tools"/],
    ['a service provided twice', one({}, "ctx.provide('executor', {})"), 'SERVICE_DUPLICATE', /"executor"/],
    [
      'a tool without code',
      one({}, "ctx.add('tools', { name: 'x', description: '', parameters: {} })"),
      'ITEM_INVALID',
      /"execute" must be a function/,
    ],
    [
      'an unknown default mode',
      { 'toolpack.config.json': { defaultMode: 'agnet' } },
      'MODE_NOT_FOUND',
      /Did you mean "agent"/,
    ],
    [
      'an unknown default provider',
      { 'toolpack.config.json': { defaultProvider: 'nobody' } },
      'PROVIDER_NOT_FOUND',
      /"nobody"/,
    ],
  ])('for %s', async (_title, files, code, message) => {
    expect(await failureOf(start({ cwd: await folder(files) }))).toMatchObject({
      code,
      message: expect.stringMatching(message),
    });
  });
});

describe('disabling a plugin', () => {
  it('fails on a misspelt name, but not on a plugin that is merely not loaded', async () => {
    const disabling = (use) => start({ plugins: [plugin('fx-tools'), { use, enabled: false }] });
    expect((await failureOf(disabling('polcy'))).message).toMatch(
      /plugins\[1\] disables "polcy".*Did you mean "policy"/,
    );
    for (const use of ['fs-tools', 'something-else', './gone.ts']) await disabling(use);
  });
});
