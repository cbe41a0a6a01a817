import { join } from 'node:path';
import { describe, expect, it } from '@jest/globals';
import fc from 'fast-check';
import { Toolpack } from 'toolpack-runtime';
import { scripted } from 'toolpack-runtime/testing';
import {
  calling,
  eventually,
  failureOf,
  folder,
  gate,
  plugin,
  start,
  startScripted,
  tapping,
  tool,
  writeFiles,
} from '../support/runtime.js';

const project = (key, ...tools) => ({
  manifest: { key, name: key, displayName: key, version: '1.0.0', description: '', category: 'custom' },
  tools,
});
const projectSource = (body, key = 'p') => `{
  manifest: { key: '${key}', name: 'p', displayName: 'P', version: '1.0.0', description: '', category: 'custom' },
  tools: [{ name: 't', description: '', parameters: {}, execute: async () => ${body} }],
}`;
const results = (response) => response.tool_calls.map(({ result }) => result);
const call = async (sdk, name = 't') => (await sdk.callTool(name)).content;

describe('a run in flight', () => {
  it('finishes on the old version after a reload, while new runs get the new one at once', async () => {
    const [entered, resume] = [gate(), gate()];
    const log = [];
    const version = (name, execute) =>
      plugin('p', (ctx) => (ctx.add('tools', tool('t', execute)), ctx.defer(() => log.push(name))));
    const { sdk } = await startScripted([calling('t'), calling('t'), 'ok'], {
      plugins: [version('old', async () => (entered.open(), await resume, 'old'))],
    });
    const states = () => sdk.plugins.list().flatMap(({ name, state }) => (name === 'p' ? state : []));

    const running = sdk.generate('Go');
    await entered;
    await sdk.plugins.load(version('new', () => 'new'));
    expect([await call(sdk), states(), log]).toEqual(['new', ['active', 'retiring'], []]);
    resume.open();
    expect(results(await running)).toEqual(['old', 'old']);
    expect([states(), log]).toEqual([['active'], ['old']]);
  });

  it('can still call a tool that was unloaded while the model was choosing it', async () => {
    const script = [async () => (await sdk.unloadToolProject('p'), calling('t')), 'ok'];
    const { sdk } = await startScripted(script, { customTools: [project('p', tool('t'))] });
    expect(results(await sdk.generate('Go'))).toEqual(['ok']);
    expect(await call(sdk)).toMatch(/no tool "t"/);
  });

  it('moves to the new set when one of its own calls changed it, even by unloading its own pack', async () => {
    const swap = tool('swap', async () => {
      await sdk.loadToolProject(project('next', tool('fresh')));
      await sdk.unloadToolProject('p');
    });
    const { sdk, model } = await startScripted([calling('swap'), calling('fresh'), 'ok'], {
      customTools: [project('p', swap)],
    });
    expect(results(await sdk.generate('Go'))).toEqual(['', 'ok']);
    expect(model.requests[1].tools.map(({ name }) => name)).toEqual(['fresh']);
  });

  it('keeps its provider and its loop while both are replaced', async () => {
    const replace = async () => {
      await sdk.plugins.load(scripted(() => 'new model'));
      await sdk.plugins.reload('executor');
      await sdk.plugins.reload('runs');
      return calling('t');
    };
    const { sdk } = await startScripted([replace, 'old model'], { customTools: [tool('t')] });
    expect([(await sdk.generate('Go')).content, (await sdk.generate('Go')).content]).toEqual([
      'old model',
      'new model',
    ]);
  });
});

describe('loading', () => {
  const esmOnly = {
    'node_modules/esm-only/package.json': { version: '1.0.0', type: 'module', exports: { import: './i.js' } },
    'node_modules/esm-only/i.js': 'export default "E"; export const named = await Promise.resolve("N");',
  };
  const commonJs = {
    'node_modules/common/package.json': { version: '1.0.0' },
    'node_modules/common/index.js': 'module.exports = Object.assign(() => "C", { ["hid" + "den"]: "H" });',
  };

  it.each([
    [
      'TypeScript',
      './p.ts',
      {
        'p.ts': `import { word } from './w.js'; export default ${projectSource('word')}`,
        'w.ts': 'export const word: string = "ok";',
      },
      'ok',
    ],
    [
      'CommonJS',
      './p.cjs',
      {
        'p.cjs': `#!/usr/bin/env node\nmodule.exports = ${projectSource('require("./d.json").a + require("common")() + require("node:path").basename(__filename)')}`,
        'd.json': '\uFEFF{"a": "J"}',
        ...commonJs,
      },
      'JCp.cjs',
    ],
    [
      'packages of both kinds',
      './p.mjs',
      {
        'p.mjs': `import e, { named } from 'esm-only'; import c, { hidden } from 'common'; export default ${projectSource('e + named + c() + hidden + (await import("esm-only")).named')}`,
        ...esmOnly,
        ...commonJs,
      },
      'ENCHN',
    ],
    [
      'a named export beside its tools',
      './p.ts',
      { 'p.ts': `export const all = ${projectSource('"ok"')}; export const one = all.tools[0];` },
      'ok',
    ],
    [
      'the runtime, without installing it',
      './p.ts',
      {
        'p.ts': `import { SDKError } from 'toolpack-sdk'; import { Toolpack } from 'toolpack-runtime'; export default ${projectSource('SDKError.id + typeof Toolpack')}`,
      },
      'SDKErrorfunction',
    ],
    [
      'import.meta of each file',
      './p.ts',
      {
        'p.ts': `import { url } from './sub/w.js'; export default ${projectSource('[url, import.meta.url].map((u) => u.split("/").pop()).join()')}`,
        'sub/w.js': 'export const url = import.meta.url;',
      },
      'w.js,p.ts',
    ],
    ['a folder', './p', { 'p/index.ts': `export default ${projectSource('"ok"')}` }, 'ok'],
    [
      'a folder with a main',
      './p',
      { 'p/package.json': { main: 'lib/m.js' }, 'p/lib/m.js': `export default ${projectSource('"ok"')}` },
      'ok',
    ],
    [
      'an npm package',
      'pack',
      {
        'node_modules/pack/package.json': { version: '1.0.0', type: 'module' },
        'node_modules/pack/index.js': `export const pack = ${projectSource('"ok"')}`,
      },
      'ok',
    ],
  ])('takes %s', async (_title, spec, files, expected) => {
    const sdk = await start({ cwd: await folder(files) });
    await sdk.loadToolProject(spec);
    expect(await call(sdk)).toBe(expected);
  });

  it('takes a mode and a ProviderAdapter class from files', async () => {
    const cwd = await folder({
      'mode.ts':
        "export const quiet = { name: 'quiet', displayName: 'Quiet', systemPrompt: 'Hush.', baseContext: false };",
      'echo.ts': `import { ProviderAdapter } from 'toolpack-runtime';
        export default class extends ProviderAdapter { name = 'echo'; async generate({ messages }) { return { content: messages[0].content }; } }`,
    });
    const sdk = await start({ cwd });
    expect((await sdk.plugins.load('./*.ts')).map(({ name }) => name)).toEqual(['echo', 'quiet-mode']);
    sdk.setMode('quiet');
    expect((await sdk.generate('Hi')).content).toBe('Hush.');
  });

  it('sees an edit to an imported file on reload, and keeps the config', async () => {
    const source = `import { word } from './dep.mjs'; export default { manifest: { name: 'p', version: '1.0.0', apiVersion: 1 },
      setup: (ctx, { mark }) => ctx.add('tools', { name: 't', description: '', parameters: {}, execute: () => word + mark }) };`;
    const cwd = await folder({ 'p.mjs': source, 'dep.mjs': 'export const word = "one";' });
    const sdk = await start({ cwd, plugins: [{ use: './p.mjs', config: { mark: '!' } }] });
    await writeFiles(cwd, { 'dep.mjs': 'export const word = "two";' });
    expect(await sdk.plugins.reload('p')).toMatchObject({
      name: 'p',
      state: 'active',
      files: [join(cwd, 'p.mjs'), join(cwd, 'dep.mjs')],
    });
    expect(await call(sdk)).toBe('two!');
    await sdk.plugins.load('./p.mjs');
    expect(await call(sdk)).toBe('two!');
  });

  it('replaces a tool project by its key, and unloads only tool projects by key', async () => {
    const sdk = await start({
      customTools: [
        project(
          'p',
          tool('t', () => 'old'),
          tool('gone'),
        ),
      ],
    });
    await sdk.loadToolProject(
      project(
        'p',
        tool('t', () => 'new'),
      ),
    );
    expect([await call(sdk), sdk.getClient().getToolRegistry().has('gone')]).toEqual(['new', false]);
    await expect(sdk.unloadToolProject('policy')).rejects.toThrow('not a tool project');
    await expect(sdk.unloadToolProject('q')).rejects.toMatchObject({ code: 'PLUGIN_NOT_FOUND' });
  });
});

describe('a bad edit is reported with its file and line, and leaves the old version serving', () => {
  const manifest = "manifest: { name: 'p', version: '1.0.0', apiVersion: 1 }";
  const adding = (name) =>
    `ctx.add('tools', { name: '${name}', description: '', parameters: {}, execute: () => 'new' });`;
  it.each([
    ['a syntax error', '\nexport default {{', 'PLUGIN_LOAD_FAILED', /p\.ts:2:\d+/],
    [
      'a missing package',
      "\n\nimport x from 'no-such-pkg'; x();",
      'PLUGIN_LOAD_FAILED',
      /p\.ts:3:\d+.*"no-such-pkg". Install/,
    ],
    ['top-level await', '\nawait 1; export {};', 'PLUGIN_LOAD_FAILED', /p\.ts:2:\d+: Top-level await.*setup/],
    ['a wrong export', '\nexport default 42;', 'PLUGIN_EXPORT_INVALID', /p\.ts:2: It is not a plugin/],
    [
      'two plugins',
      `export const a = { ${manifest}, setup() {} }, b = { ...a };`,
      'PLUGIN_EXPORT_INVALID',
      /p\.ts:1.*"a", "b"/,
    ],
    [
      'a name clash',
      `export default { ${manifest}, setup(ctx) {\n${adding('half')}\n${adding('taken')} } };`,
      'ITEM_DUPLICATE',
      /^"p".*"taken".*"other".*p\.ts:3/s,
    ],
    [
      'a throwing set-up',
      `export default { ${manifest}, setup(ctx) { ${adding('half')} throw new Error('no'); } };`,
      'PLUGIN_SETUP_FAILED',
      /failed to set up: no\s+at .*p\.ts:1/,
    ],
  ])('for %s', async (_title, source, code, message) => {
    const changes = [];
    const cwd = await folder({ 'p.ts': `export default ${projectSource('"old"')}` });
    const sdk = await start({
      cwd,
      plugins: ['./p.ts', project('other', tool('taken')), tapping('pluginChanged', ({ type }) => changes.push(type))],
    });
    await writeFiles(cwd, { 'p.ts': source });

    expect(await failureOf(sdk.plugins.reload('p'))).toMatchObject({ code, message: expect.stringMatching(message) });
    expect([await call(sdk), sdk.getClient().getToolRegistry().getNames(), changes]).toEqual([
      'old',
      ['t', 'taken'],
      ['failed'],
    ]);
  });

  it('for another file with the name of a loaded plugin', async () => {
    const source = `export default { ${manifest}, setup() {} };`;
    const sdk = await start({ cwd: await folder({ 'a.ts': source, 'b.ts': source }), plugins: ['./a.ts'] });
    await expect(sdk.plugins.load('./b.ts')).rejects.toThrow(/same name.*a\.ts.*b\.ts:1/s);
  });
});

it('gives each run one consistent plugin set, and disposes each instance once, after its last run', async () => {
  const step = fc.record({
    action: fc.constantFrom('run', 'run', 'load', 'load', 'reload', 'unload', 'fail'),
    name: fc.constantFrom('base', 'user', 'lone'),
    pause: fc.nat(3),
    delay: fc.nat(4),
  });
  const ticks = async (count) => {
    for (let tick = 0; tick < count; tick++) await new Promise(setImmediate);
  };
  let overlaps = 0;

  const property = fc.asyncProperty(fc.array(step, { minLength: 15, maxLength: 40 }), async (steps) => {
    const instances = [];
    const sightings = new Map();
    const faults = [];
    const make = (name, delay, fails) =>
      plugin(
        name,
        async (ctx) => {
          const self = { id: instances.length, disposals: 0, base: name === 'user' ? ctx.use('base') : undefined };
          instances.push(self);
          ctx.defer(() => (self.disposals++, self.base?.disposals && faults.push('a dependency was disposed first')));
          ctx.provide(name, self);
          ctx.add(
            'tools',
            tool(name, () => self.id, { description: String(self.id) }),
          );
          for (const hook of ['modelRequest', 'toolResult', 'runEnd']) {
            ctx.tap(hook, (_subject, run) => {
              if (self.disposals > 0) faults.push('a disposed instance served a run');
              if (run.use(name) !== self || run.items('tools').get(name).description !== String(self.id))
                faults.push('mixed versions');
              if (self.base && self.base !== run.use('base')) faults.push('a stale dependency');
              const seen =
                sightings.get(run.id) ??
                sightings
                  .set(run.id, { modelRequest: new Set(), toolResult: new Set(), runEnd: new Set() })
                  .get(run.id);
              seen[hook].add(self.id);
            });
          }
          await ticks(delay);
          if (fails) throw new Error('planned');
        },
        name === 'user' ? { requires: { base: '*' } } : {},
      );
    const model = scripted(async ({ entries, tools }) => {
      await ticks(2);
      return entries.length < 4 && tools.length > 0 ? calling(tools.at(-1).name) : 'done';
    });
    const sdk = await Toolpack.init({ configPath: false, env: {}, plugins: [model, make('base', 0), make('user', 0)] });
    const expected = ['PLUGIN_SETUP_FAILED', 'PLUGIN_NOT_FOUND', 'PLUGIN_IN_USE', 'PLUGIN_DEPENDENCY_MISSING'];
    const actions = {
      run: async () =>
        (await sdk.generate('Go')).tool_calls?.some(({ isError }) => isError) && faults.push('a call failed'),
      load: ({ name, delay }) => sdk.plugins.load(make(name, delay)),
      fail: ({ name, delay }) => sdk.plugins.load(make(name, delay, true)),
      reload: ({ name }) => sdk.plugins.reload(name),
      unload: ({ name }) => sdk.plugins.unload(name),
    };
    const pending = [];
    for (const next of steps) {
      pending.push(
        actions[next.action](next).catch(
          ({ code }) => (next.action !== 'run' && expected.includes(code)) || faults.push(code),
        ),
      );
      await ticks(next.pause);
      if (sdk.plugins.list().some(({ state }) => state === 'retiring')) overlaps++;
    }
    await Promise.all(pending);

    const live = sdk.plugins.list().filter(({ name }) => ['base', 'user', 'lone'].includes(name));
    await eventually(() =>
      expect(instances.filter(({ disposals }) => disposals === 0)).toHaveLength(
        live.filter(({ state }) => state === 'active').length,
      ),
    );
    await sdk.disconnect();
    expect(faults).toEqual([]);
    expect(instances.filter(({ disposals }) => disposals !== 1)).toEqual([]);
    for (const seen of sightings.values())
      expect([seen.toolResult, seen.runEnd]).toEqual([seen.modelRequest, seen.modelRequest]);
  });
  await fc.assert(property, { seed: 1225, numRuns: 60 });
  expect(overlaps).toBeGreaterThan(100);
});
