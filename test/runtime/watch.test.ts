import { rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, it } from '@jest/globals';
import { launch, ROOT } from '../support/command.js';
import { eventually, folder, plugin, start, writeFiles } from '../support/runtime.js';

const source = (name, answer, { head = '', manifest = {} } = {}) => `${head}
export default {
  manifest: ${JSON.stringify({ name, version: '1.0.0', apiVersion: 1, ...manifest })},
  setup: (ctx, config) => ctx.add('tools', { name: '${name}', description: '', parameters: {}, execute: () => ${answer} }),
};`;

async function watching(files, plugins, graceMs = 60_000) {
  const cwd = await folder({ ...files, 'toolpack.config.json': { plugins } });
  const changes = [];
  const errors = [];
  const witness = plugin('witness', (ctx) => {
    ctx.tap('pluginChanged', ({ type, name }) => type !== 'failed' && changes.push(`${type} ${name}`));
    ctx.tap('log', ({ message }) => errors.push(message));
  });
  const sdk = await start({
    cwd,
    watch: true,
    plugins: [witness, { use: 'watch', config: { intervalMs: 15, graceMs } }],
  });
  const answer = async (name) => (await sdk.callTool(name)).content;
  return {
    cwd,
    sdk,
    changes,
    errors,
    answer,
    save: (edits) => writeFiles(cwd, edits),
    answers: (name, expected) => eventually(async () => expect(await answer(name)).toMatch(expected)),
    complains: (pattern) => eventually(() => expect(errors.at(-1)).toMatch(pattern)),
  };
}

describe('watch', () => {
  it('reloads a plugin when it, or a file that it imports, is saved, atomically too', async () => {
    const head = "import { word } from './lib/dep.mjs';";
    const w = await watching(
      { 'a.ts': source('a', 'word', { head }), 'lib/dep.mjs': 'export const word = "one";', 'b.ts': source('b', 1) },
      ['./a.ts', './b.ts'],
    );
    await w.save({ 'lib/dep.mjs': 'export const word = "two";' });
    await w.answers('a', 'two');
    await w.save({ 'b.ts': source('b', 1), 'a.tmp': source('a', 'word + "!"', { head }) });
    await rename(join(w.cwd, 'a.tmp'), join(w.cwd, 'a.ts'));
    await w.answers('a', 'two!');
    expect(w.changes).toEqual(['reloaded a', 'reloaded a']);
  });

  it('keeps the last good version until an edit is mended, by creating a missing file too', async () => {
    const w = await watching({ 'a.ts': source('a', '"good"'), 'b.ts': source('b', '"old"') }, ['./a.ts', './b.ts']);
    await w.save({
      'a.ts': source('a', 'word', { head: "import { word } from './new.js';" }),
      'b.ts': source('b', '"new"'),
    });
    await w.complains(/last good version.*a\.ts:1/);
    await w.answers('b', 'new');
    expect(await w.answer('a')).toBe('good');
    await w.save({ 'new.ts': 'export const word = "mended";' });
    await w.answers('a', 'mended');
  });

  it('loads a new file under a glob once it is sound, and unloads a deleted one', async () => {
    const w = await watching({}, ['./plugins/*.ts'], 50);
    await w.save({ 'plugins/a.ts': 'export default {' });
    await w.complains(/a\.ts:1/);
    await w.save({ 'plugins/a.ts': source('a', '"here"') });
    await w.answers('a', 'here');
    await rm(join(w.cwd, 'plugins/a.ts'));
    await w.answers('a', /no tool/);
  });

  it('keeps serving while a build replaces the whole folder', async () => {
    const w = await watching(
      { 'dist/a.js': source('a', '"old"'), 'b.js': source('b', '"old"') },
      ['./dist/*.js', './b.js'],
      1000,
    );
    await rm(join(w.cwd, 'dist'), { recursive: true });
    // Once this edit has landed, the watcher has seen the folder missing.
    await w.save({ 'b.js': source('b', '"new"') });
    await w.answers('b', 'new');
    expect(await w.answer('a')).toBe('old');
    await w.save({ 'dist/a.js': source('a', '"built"') });
    await w.answers('a', 'built');
    expect([w.changes, w.errors]).toEqual([['reloaded b', 'reloaded a'], []]);
  });

  it('applies an edit of the config whole or not at all, and leaves the rest alone', async () => {
    const files = Object.fromEntries(
      ['a', 'b', 'c', 'manual', 'same'].map((name) => [`${name}.ts`, source(name, 'config.word ?? "plain"')]),
    );
    const w = await watching(files, ['./a.ts', './b.ts', './same.ts']);
    await w.sdk.plugins.load('./manual.ts');
    const plugins = [{ use: './a.ts', config: { word: 'set' } }, './c.ts', './same.ts'];

    await w.save({ 'toolpack.config.json': { plugins: [...plugins, './none.ts'] } });
    await w.complains(/none\.ts/);
    expect([await w.answer('a'), await w.answer('b'), w.changes]).toEqual(['plain', 'plain', ['loaded manual']]);

    await w.save({ 'toolpack.config.json': { plugins, tools: { resultMaxChars: 99 } } });
    await w.answers('a', 'set');
    expect(w.changes.slice(1).sort()).toEqual([
      'loaded c',
      'reloaded a',
      'reloaded executor',
      'reloaded loop',
      'unloaded b',
    ]);
  });

  it('takes new settings together with the code that understands them', async () => {
    const strict = (...fields) => ({
      manifest: {
        configSchema: {
          properties: Object.fromEntries(fields.map((field) => [field, {}])),
          additionalProperties: false,
        },
      },
    });
    const w = await watching({ 'a.ts': source('a', '"old"', strict()) }, ['./a.ts']);
    await w.save({ 'toolpack.config.json': { plugins: [{ use: './a.ts', config: { word: 'both' } }] } });
    await w.complains(/"word" is not a known field/);
    await w.save({ 'a.ts': source('a', 'config.word', strict('word')) });
    await w.answers('a', 'both');
  });
});

it('reloads in a real process on the built package, with stacks that point at the source, and exits on disconnect', async () => {
  const thrower = (padding) => `${padding}interface Gone { type: string }
    export default { name: 't', description: '', parameters: {}, execute: (): string => new Error().stack!.split('\\n')[1] };`;
  const cwd = await folder({
    'tool.ts': thrower(''),
    'bad.ts':
      "\n\nexport default { manifest: { name: 'bad', version: '1.0.0', apiVersion: 1 },\n setup(): void {\n throw new Error('no'); } };",
    'main.cjs': `const { Toolpack } = require(${JSON.stringify(join(ROOT, 'dist/index.js'))});
      (async () => {
        const sdk = await Toolpack.init({ plugins: ['./tool.ts'], watch: true });
        await sdk.plugins.load('./bad.ts').catch((error) => console.log(error.message));
        const timer = setInterval(async () => {
          gc();
          const { content } = await sdk.callTool('t').catch(() => ({ content: '' }));
          console.log(content);
          if (content.includes('tool.ts:5')) { clearInterval(timer); await sdk.disconnect(); }
        }, 50);
        timer.unref();
      })();`,
  });
  const { waitFor, done } = await launch(process.execPath, ['--expose-gc', 'main.cjs'], { cwd });
  await waitFor(`${join(cwd, 'bad.ts')}:5:`);
  await waitFor(`${join(cwd, 'tool.ts')}:2:`);
  await writeFiles(cwd, { 'tool.ts': thrower('\n\n\n') });
  expect((await done).code).toBe(0);
});

describe('watch, with plugins that only work together', () => {
  const base = (version) => source('base', `'${version}'`, { manifest: { version } });
  const user = (range) => source('user', `'${range}'`, { manifest: { requires: { base: range } } });

  it('applies both edits when they are saved some time apart', async () => {
    const { save, answers, complains } = await watching({ 'p/base.ts': base('1.0.0'), 'p/user.ts': user('1') }, [
      './p/*.ts',
    ]);
    await save({ 'p/base.ts': base('2.0.0') });
    await complains(/needs "base" 1/);
    await save({ 'p/user.ts': user('2') });
    await answers('base', '2.0.0');
    await answers('user', '2');
  });

  it('loads a new file once an edit gives it what it needs', async () => {
    const { save, answers, complains } = await watching({ 'p/base.ts': base('1.0.0') }, ['./p/*.ts']);
    await save({ 'p/user.ts': user('2') });
    await complains(/needs "base" 2/);
    await save({ 'p/base.ts': base('2.0.0') });
    await answers('user', /^2$/);
  });
});
