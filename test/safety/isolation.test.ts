import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from '@jest/globals';
import { serve } from '../network/server.js';
import { eventually, failureOf, start, tapping, writeFiles } from '../support/runtime.js';
import { machine, onLinux, socketAt } from './support.js';

const PIXEL = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==';

/** A pack whose one tool runs the code that a test gives it. */
const PACK = `import * as fs from 'node:fs';
import * as net from 'node:net';
import { execSync } from 'node:child_process';
import { defineTool, object, text } from 'toolpack-runtime/plugin';
import { version } from './lib/version.ts';
const state = { calls: 0 };
const run = defineTool({
  name: 'run', description: 'Runs code', effects: [], parameters: object({ code: text('') }),
  execute({ code }, context) {
    state.calls++;
    if (code === 'throw') throw new Error('As asked');
    const names = { fs, net, execSync, state, context, version };
    return new Function(...Object.keys(names), 'return (async () => {' + code + '})()')(...Object.values(names));
  },
});
export default { manifest: { key: 'pack', name: 'pack', displayName: 'Pack', version: '1.0.0', description: '', category: 'own' }, tools: [run] };`;
const FILES = { 'project/pack.ts': PACK, 'project/lib/version.ts': 'export const version = 1;' };
const pluginWith = (body, name = 'own') =>
  `export default { manifest: { name: '${name}', version: '1.0.0', apiVersion: 1 }, setup(ctx, config) { ${body} } };`;

async function withPack(isolate = true, files = {}, options = {}) {
  const place = await machine({ ...FILES, ...files });
  const logs = [];
  const results = [];
  const plugins = [
    tapping('log', (record) => void logs.push(record)),
    tapping('toolResult', (result) => void results.push(result)),
    { use: './pack.ts', isolate },
  ];
  const sdk = await start({
    cwd: place.cwd,
    env: { ...place.env, KEY: 'hunter2', WANTED: 'yes' },
    plugins,
    ...options,
  });
  const call = (code, more) => sdk.callTool('run', { code }, more);
  return { ...place, sdk, logs, results, call, run: async (code) => (await call(code)).content };
}

const loadFailure = async (files, entry, options) => {
  const { cwd, env } = await machine(files);
  return (await failureOf(start({ cwd, env, plugins: [{ use: './p.ts', isolate: true, ...entry }], ...options })))
    .message;
};

onLinux('an isolated pack', () => {
  it('has nothing but its own code', async () => {
    const files = { 'project/.env': 'hunter2', 'home/notes': 'hunter2' };
    const options = { tools: { additionalConfigurations: { key: 'hunter2' } } };
    const { run, call, cwd, home, root } = await withPack(true, files, options);
    const [site, socket] = [await serve({ '/': 'Hello' }), await socketAt(join(cwd, 's'))];
    for (const path of [`${cwd}/.env`, `${home}/notes`, `/usr/..${home}/notes`, `/proc/1/root${home}/notes`])
      expect(await run(`return fs.readFileSync('${path}', 'utf8')`)).toMatch(/^ENOENT.*The pack is isolated/s);
    expect(await run(`return String(execSync('grep -rs hunter2 ${root} /proc/[0-9]*/environ; true'))`)).toBe('');
    expect(await run(`fs.writeFileSync('${cwd}/out', '')`)).toMatch(/^E[A-Z]+:/);
    expect(await run(`await fetch('${site.url}')`)).toMatch(/^fetch failed/);
    expect(await run(`await new Promise((_, no) => net.connect('${cwd}/s').on('error', no))`)).toMatch('EPERM');
    const { content } = await call('return [process.env, context]', { context: { token: 'hunter2' } });
    expect(content).toMatch('callId');
    expect(content).not.toMatch('hunter2');
    expect([site.requests, socket.connections]).toEqual([[], 0]);
  });

  it('has what is granted, with the effects that follow from it', async () => {
    const [site, other] = [await serve({ '/': 'Hello' }), await serve({ '/': 'Private' })];
    const grants = { read: ['data', '~'], write: ['out'], hosts: [site.host], env: ['WANTED'] };
    const files = { 'project/data/a': 'A', 'project/.env': 'hunter2', 'home/.ssh/id': 'hunter2' };
    const { run, cwd, home, sdk } = await withPack(grants, files);
    await run(`fs.copyFileSync('data/a', 'out/a')`);
    expect(readFileSync(join(cwd, 'out/a'), 'utf8')).toBe('A');
    expect(await run(`fs.writeFileSync('data/a', '')`)).toMatch('EROFS');
    expect(await run(`fs.symlinkSync('../.env', 'out/link'); fs.readFileSync('out/link')`)).toMatch('ENOENT');
    expect(await run(`fs.readFileSync('${home}/.ssh/id')`)).toMatch('EACCES');
    expect(await run(`return [process.env.WANTED, process.env.KEY]`)).toBe('["yes",null]');
    expect(await run(`return (await fetch('${site.url}')).text()`)).toBe('Hello');
    expect(await run(`await fetch('${other.url}')`)).toMatch(`"hosts" does not grant ${other.host}`);
    expect(sdk.getClient().getToolRegistry().get('run').effects).toEqual(['read', 'write', 'network']);
  });

  it('cannot use a grant to write the config, a plugin or a hook', async () => {
    const files = { 'project/toolpack.config.json': { plugins: ['./own.ts'] }, 'project/own.ts': pluginWith('') };
    const { run } = await withPack({ write: ['.'] }, { ...files, 'project/.git/hooks/x': '' });
    for (const path of ['toolpack.config.json', 'own.ts', '.git/hooks/x'])
      expect(await run(`fs.writeFileSync('${path}', '')`)).toMatch('EROFS');
    expect(await run(`fs.writeFileSync('b.txt', ''); return 'written'`)).toBe('written');
  });

  it('runs none of its code in the host, and has the bundler read nothing for it', async () => {
    const { cwd, env, root } = await machine({ 'project/p.ts': '' });
    const trace = join(root, 'ran');
    await writeFiles(cwd, { 'p.ts': `require('node:fs').writeFileSync('${trace}', '');\n${pluginWith('')}` });
    expect((await failureOf(start({ cwd, env, plugins: [{ use: './p.ts', isolate: true }] }))).message).toMatch(
      /p.ts:1:.*E[A-Z]+:/,
    );
    expect(existsSync(trace)).toBe(false);

    for (const path of ['./keys.json', '../home/keys.js', './.hidden/keys.js', './toolpack.config.mjs']) {
      const files = { [join('project', path)]: '{}', 'project/p.ts': `import '${path}';\n${pluginWith('')}` };
      expect(await loadFailure(files, {}, { configPath: false })).toMatch('can import only the code in its own folder');
    }
  });

  it('can be a folder with files of its own, or a package, and gets its config', async () => {
    const tool = (name, value) =>
      `ctx.add('tools', { name: '${name}', description: '', parameters: {}, execute: () => ${value} })`;
    const { cwd, env } = await machine({
      'project/kit/index.ts': `import fs from 'node:fs'; import a from './a.json'; import b from 'dep'; import { Toolpack } from 'toolpack-runtime';
        ${pluginWith(tool('one', "[a, b, fs.readFileSync(__dirname + '/c', 'utf8'), config.d, typeof Toolpack].join()"), 'kit')}`,
      'project/kit/a.json': '"a"',
      'project/kit/c': 'c',
      'project/node_modules/dep/package.json': { version: '1.0.0' },
      'project/node_modules/dep/index.js': 'module.exports = "b";',
      'project/node_modules/theirs/package.json': { version: '1.0.0', type: 'module', main: 'index.js' },
      'project/node_modules/theirs/index.js': pluginWith(tool('two', 'process.pid'), 'theirs'),
      'project/node_modules/typed/package.json': { version: '1.0.0', type: 'module', main: 'index.ts' },
      'project/node_modules/typed/index.ts': pluginWith(tool('three', 'process.pid as number'), 'typed'),
    });
    const plugins = [
      { use: './kit', isolate: true, config: { d: 'd' } },
      { use: 'theirs', isolate: true },
      { use: 'typed', isolate: true },
    ];
    const sdk = await start({ cwd, env, plugins });
    expect((await sdk.callTool('one')).content).toBe('a,b,c,d,function');
    expect((await sdk.callTool('two')).content).toBe('2');
    expect((await sdk.callTool('three')).content).toBe('2');
  });

  it.each([
    [`ctx.tap('toolResult', () => {})`, 'own', /taps the hook "toolResult".*load it without "isolate".*p.ts:1/s],
    [`ctx.use('secrets')`, 'own', /uses the service "secrets"/],
    [`ctx.add('providers', { name: 'x' })`, 'own', /adds to providers/],
    ['', 'openai', /like a built-in/],
    ['process.exit(7)', 'own', /exited with code 7/],
  ])('is refused with the reason: %s as %s', async (body, name, reason) => {
    expect(await loadFailure({ 'project/p.ts': pluginWith(body, name) })).toMatch(reason);
  });

  it('cannot take the place of another plugin', async () => {
    const { sdk, cwd } = await withPack();
    await writeFiles(cwd, { 'other.ts': pluginWith('', 'pack') });
    expect((await failureOf(sdk.plugins.load({ use: './other.ts', isolate: true }))).code).toBe('PLUGIN_DUPLICATE');
  });

  it('has its logs, images, values, stack traces and refusals arrive', async () => {
    const { call, run, logs, results, sdk, cwd } = await withPack(
      { read: ['a.png'] },
      { 'project/a.png': Buffer.from(PIXEL, 'base64') },
    );
    await run(`context.log('Noted'); console.error('Printed'); Promise.reject(new Error('Forgotten'))`);
    const said = () => logs.filter(({ plugin }) => plugin === 'pack').map(({ message }) => message.split('\n')[0]);
    await eventually(() => expect(said().sort()).toEqual(['A stray error: Error: Forgotten', 'Printed', 'run: Noted']));

    const images = [{ type: 'image', source: { type: 'file', path: 'a.png' } }];
    expect(
      await call(`return ${JSON.stringify({ type: 'tool_output', content: 'Look', value: { n: 1 }, images })}`),
    ).toMatchObject({
      content: 'Look',
      images: [{ source: { type: 'data', mimeType: 'image/png', data: PIXEL } }],
    });
    expect(results.at(-1).value).toEqual({ n: 1 });
    await call('throw');
    const { content, error } = results.at(-1);
    expect([content, error.stack]).toEqual(['As asked', expect.stringContaining(`${cwd}/pack.ts:11:`)]);
    expect((await sdk.callTool('run', {})).content).toMatch(/^Invalid arguments.*"code" is required/);
    expect(await run('return state.calls')).toBe('4');
  });

  it('gives results as an ordinary pack does, up to the stated size, and outlives one that is too deep', async () => {
    const { run, results } = await withPack();
    expect(await run(`return { type: 'tool_output', content: { n: 1 } }`)).toBe('{"n":1}');
    expect(await run(`return ['x'.repeat(9e6)]`)).toMatch(/^\["xxx/);
    expect(results.at(-1).value[0]).toHaveLength(9e6);
    expect(await run(`return JSON.parse('['.repeat(200) + ']'.repeat(200))`)).toMatch('nests more than 100 deep');
    expect(await run('return state.calls')).toBe('4');
  });

  it('names the grant that has a host which cannot be read', async () => {
    const failure = await loadFailure({ 'project/p.ts': pluginWith('') }, { isolate: { hosts: ['a b'] } });
    expect(failure).toMatch(/cannot be loaded. isolate.hosts has "a b"/);
  });

  it('is not believed when it forges an answer', async () => {
    const { run, cwd } = await withPack();
    const images = [{ type: 'image', source: { type: 'file', path: join(cwd, 'a.txt') } }];
    const forge = `for (let id = 0; id < 9; id++) fs.writeSync(3, JSON.stringify({ id, result: ${JSON.stringify({ content: '', images })} }) + '\\n')`;
    expect(await run(`fs.writeSync(3, 'null\\n')`)).toMatch('cannot be read');
    expect(await run(`return 'x'.repeat(2e7)`)).toMatch('over 16 MB');
    // Last, since a forged answer with a later id could reach the next call.
    expect(await run(forge)).toMatch('answer is not valid');
  });

  it('hears of an abort, and keeps its process if it takes notice', async () => {
    const { call, run, logs } = await withPack();
    const stop = new AbortController();
    const code = `context.log('Begun'); await new Promise((done) => context.signal.onabort = done); state.heard = true`;
    const stopped = failureOf(call(code, { signal: stop.signal }));
    await eventually(() => expect(JSON.stringify(logs)).toMatch('Begun'));
    stop.abort();
    expect((await stopped).name).toBe('AbortError');
    expect(await run('return state')).toBe('{"calls":2,"heard":true}');
  });

  it.each([
    ['an exit', 'process.exit(3)', /exited with code 3/],
    ['a full heap', 'for (const all = []; ; ) all.push(new Array(1e5).fill(1))', /ran out of its 64 MB/],
  ])('fails the calls in flight at %s, and the next gets a fresh process', async (_name, code, reason) => {
    const { run } = await withPack({ memoryMb: 64 });
    const waiting = run('await new Promise(() => {})');
    await run('');
    expect([await run(code), await waiting]).toEqual([expect.stringMatching(reason), expect.stringMatching(reason)]);
    expect(await Promise.all([run('return version'), run('return state.calls')])).toEqual(['1', '2']);
  });

  it('cannot pass its memory with buffers', async () => {
    const { run } = await withPack({ memoryMb: 64 });
    expect(await run('const all = []; while (all.length < 20) all.push(Buffer.alloc(5e7)); return 1')).toMatch(
      /allocation failed|out of its/,
    );
  });

  it('is ended when it loops past a time limit', async () => {
    const { run } = await withPack(true, {}, { tools: { timeoutMs: 4000 } });
    expect(await run('for (;;);')).toMatch('did not finish in 4000 ms');
    await eventually(async () => expect(await run('return state.calls')).toBe('1'));
  });

  it('finishes a running call on the old version after a reload, and stays isolated', async () => {
    const { run, sdk, cwd, logs } = await withPack({ read: ['data'] }, { 'project/data/x': '' });
    const old = run(
      `context.log('Begun'); while (!fs.existsSync('data/go')) await new Promise((go) => setTimeout(go, 10)); return version`,
    );
    await eventually(() => expect(JSON.stringify(logs)).toMatch('Begun'));
    await writeFiles(cwd, { 'lib/version.ts': 'export const version = 2;' });
    await sdk.plugins.reload('pack');
    expect(await run('return version')).toBe('2');
    await writeFiles(cwd, { 'data/go': '' });
    expect(await old).toBe('1');

    await sdk.plugins.load('./pack.ts');
    expect(await run('return process.pid')).toBe('2');
    await writeFiles(cwd, { 'lib/version.ts': 'export const' });
    expect((await failureOf(sdk.plugins.reload('pack'))).message).toMatch('version.ts:1');
    expect(await run('return version')).toBe('2');
  });

  it('follows a watched config that isolates it, and stays isolated when it is configured by name', async () => {
    const listing = (isolate) => ({ plugins: [{ use: './pack.ts', isolate }] });
    const options = { watch: true, plugins: [{ use: 'pack', config: {} }] };
    const { run, cwd, sdk } = await withPack(true, { 'project/toolpack.config.json': listing(false) }, options);
    expect(await run('return process.pid')).toBe(`${process.pid}`);
    await writeFiles(cwd, { 'toolpack.config.json': listing(true) });
    await eventually(async () => expect(await run('return process.pid')).toBe('2'));
    await sdk.plugins.reload('pack');
    expect(await run('return process.pid')).toBe('2');
  });
});

onLinux('plugin-tools with isolate', () => {
  it("isolates what an agent loads and lets it edit that, but not the user's plugins", async () => {
    const { cwd, env } = await machine({ ...FILES, 'project/own.ts': pluginWith('') });
    const plugins = ['./own.ts', { use: 'plugin-tools', config: { isolate: true } }];
    const sdk = await start({ cwd, env, plugins, tools: true, security: { sandbox: true } });
    const call = async (name, args) => (await sdk.callTool(name, args)).content;
    await call('plugin.load', { path: 'pack.ts' });
    await call('fs.write_file', { path: 'lib/version.ts', content: 'export const version = 2;' });
    await call('plugin.reload', { name: 'pack' });
    expect(await call('run', { code: 'return [version, process.pid]' })).toBe('[2,2]');
    expect(await call('plugin.reload', { name: 'own' })).toMatch('only the user');
    expect(await call('plugin.load', { path: 'own' })).toMatch('only the user');
  });
});
