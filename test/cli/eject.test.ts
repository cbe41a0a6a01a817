import { readdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { beforeAll, expect, it } from '@jest/globals';
import { catalogue } from '../../sdk/built-ins/index.js';
import { describeWith } from '../network/services.js';
import { mock } from '../providers/support.js';
import { launch, ROOT, toolpack } from '../support/command.js';
import { calling, eventually, folder, forAllTests, start, writeFiles } from '../support/runtime.js';

const NAMES = Object.keys(catalogue);
const asPlugins = (names) => names.flatMap((name) => ['--plugin', join(ejected, name)]);

async function edit(file, from, to) {
  const text = await readFile(file, 'utf8');
  expect(text).toContain(from);
  await writeFile(file, text.replace(from, to));
}

let ejected;
beforeAll(
  () =>
    forAllTests(async () => {
      ejected = await folder();
      for (const name of NAMES)
        expect(await toolpack(['eject', name], { cwd: ejected })).toMatchObject({ code: 0, stderr: '' });
    }),
  180_000,
);

/** Checks a runtime of ejected plugins alone. `configs` holds, as code, what some of them cannot load without. */
async function checkAllBut(rivals, configs) {
  const plugins = NAMES.filter((name) => !rivals.includes(name)).map(
    (name) => `{ use: ${JSON.stringify(join(ejected, name))}, config: ${configs[name] ?? '{}'} }`,
  );
  const cwd = await folder({ 'toolpack.config.ts': `export default { plugins: [${plugins}] };` });
  expect(await toolpack(['check', '--trust'], { cwd })).toMatchObject({ code: 0, stderr: '' });
  const listed = JSON.parse((await toolpack(['plugins', '--json', '--trust'], { cwd })).stdout);
  expect(listed.filter(({ source }) => source.startsWith(ejected))).toHaveLength(plugins.length);
  expect(listed.filter(({ source }) => source === 'built-in')).toEqual([]);
}

const CONFIGS = {
  approval: '{ approve: () => true }',
  driver: '{ createDriver: () => ({}) }',
  replay: "{ file: 'replies.yaml' }",
  sessions: "{ dataPath: ':memory:' }",
  'platform-sessions': `{ platform: () => ({
    containerRepository: { findAllContainers: async () => [] },
    imageRepository: { findAllImages: async () => [] },
    sessionRepository: {},
  }) }`,
};

// Two stores, or two ways to queue turns, cannot be loaded together.
it('passes the check with every built-in of one machine ejected', () =>
  checkAllBut(['cluster', 'platform-sessions'], CONFIGS));

describeWith('TOOLPACK_TEST_TEMPORAL_ADDRESS')('with Temporal', () => {
  it('passes the check with the other store and the cluster ejected', () => {
    const temporalAddress = process.env.TOOLPACK_TEST_TEMPORAL_ADDRESS;
    return checkAllBut(['turn-queue', 'sessions'], {
      ...CONFIGS,
      cluster: JSON.stringify({ temporalAddress, postgresUrl: '' }),
    });
  });
});

it('does a task on ejected copies of the loop, the executor, compaction, the file tools and a provider', async () => {
  const reads = ['a', 'b', 'c'].map((name) => calling('fs.read_file', { path: `${name}.txt` }));
  const turns = [...reads, calling('fs.write_file', { path: 'out.txt', content: 'abc' }), 'Done.'];
  const server = await mock('anthropic', ({ body }) => (body.tools ? turns.shift() : 'The notes so far.'));
  const { type: _type, ...settings } = server.provider;
  const long = 'Some words. '.repeat(1000);
  const cwd = await folder({
    ...{ 'a.txt': long, 'b.txt': long, 'c.txt': long },
    'toolpack.config.json': {
      tools: { enabledToolCategories: ['filesystem'] },
      providers: { anthropic: { ...settings, contextWindow: 9000 } },
      plugins: [join(ejected, 'anthropic')],
    },
    'sources.ts': `export default { manifest: { name: 'sources', version: '1.0.0', apiVersion: 1 }, setup(ctx) {
      ctx.tap('runEnd', (_end, run) => run.parent || ctx.log.warn(ctx.use('kernel').plugins.list().map((p) => p.source).join()));
    } };`,
  });
  const names = ['loop', 'executor', 'compaction', 'fs-tools'];
  const flags = ['--yes', '--provider', 'anthropic', '--plugin', './sources.ts', ...asPlugins(names)];
  const { code, stdout, stderr } = await toolpack(['run', ...flags, 'Join the files'], { cwd });

  expect({ code, stdout }).toEqual({ code: 0, stdout: 'Done.\n' });
  expect(await readFile(join(cwd, 'out.txt'), 'utf8')).toBe('abc');
  expect(JSON.stringify(server.requests.at(-1).body)).toContain('The notes so far.');
  for (const name of [...names, 'anthropic']) expect(stderr).toContain(join(ejected, name, 'index.ts'));
});

it('runs the threads and processes of an ejected pack from its own source', async () => {
  const cwd = await folder({ 'a.ts': 'export const one = 1;' });
  for (const name of ['coding-tools', 'db-tools']) await toolpack(['eject', name], { cwd });
  await edit(
    join(cwd, 'coding-tools/analysis.worker.ts'),
    '(await syntaxOf(file)).exports()',
    "Promise.reject(new Error('Mine'))",
  );
  await edit(join(cwd, 'db-tools/sqlite.worker.ts'), 'There is no database file', 'I see no database');
  const call = (tool, args) =>
    toolpack(['call', '--yes', '-p', './coding-tools', '-p', './db-tools', tool, JSON.stringify(args)], { cwd });

  expect(JSON.stringify(await call('coding.get_outline', { file: 'a.ts' }))).toContain('one');
  expect(JSON.stringify(await call('coding.get_exports', { file: 'a.ts' }))).toContain('Mine');
  expect(JSON.stringify(await call('db.query', { db: 'none.db', sql: 'SELECT * FROM t' }))).toContain(
    'I see no database',
  );
});

it('reloads a copy when one of its shared files is saved', async () => {
  const cwd = await folder();
  await toolpack(['eject', 'fs-tools'], { cwd });
  const sdk = await start({ cwd, tools: true, watch: true, plugins: ['./fs-tools'] });
  const readMissing = async () => (await sdk.callTool('fs.read_file', { path: 'none' })).content;
  expect(await readMissing()).toContain('does not exist');
  await edit(join(cwd, 'fs-tools/shared/places.ts'), 'does not exist', 'is nowhere');
  await eventually(async () => expect(await readMissing()).toContain('is nowhere'));
});

it('uses an ejected provider for every provider of its type', async () => {
  const { provider } = await mock('openai (chat)', ['Hello']);
  const sdk = await start({ providers: { local: provider }, plugins: [join(ejected, 'openai')] });
  expect((await sdk.generate('Hi')).content).toBe('Hello');
  expect(sdk.plugins.list().find(({ name }) => name === 'local').source).toBe(join(ejected, 'openai/index.ts'));
});

it('gives a copy the settings of its section, although the built-in is not loaded', async () => {
  const cwd = await folder({ 'a.db': '' });
  const sdk = await start({ cwd, security: { allowFileWrite: false }, plugins: [join(ejected, 'db-tools')] });
  const { content, isError } = await sdk.callTool('db.query', { db: 'a.db', sql: 'CREATE TABLE t (a)' });
  expect([isError, content]).toEqual([true, expect.stringContaining('security.allowFileWrite')]);
});

it('writes source that type-checks against the kit alone', async () => {
  const compilerOptions = {
    rootDir: '/',
    typeRoots: [join(ROOT, 'node_modules/@types')],
    paths: { 'toolpack-runtime/plugin': [join(ROOT, 'kit/index.ts')] },
  };
  const include = ['loop', 'workflow', 'instructions', 'agents', 'anthropic'];
  await writeFiles(ejected, { 'check.json': { extends: join(ROOT, 'tsconfig.json'), compilerOptions, include } });
  const tsc = [join(ROOT, 'node_modules/typescript/bin/tsc'), '--project', 'check.json'];
  expect(await (await launch(process.execPath, tsc, { cwd: ejected })).done).toMatchObject({ code: 0, stdout: '' });
}, 180_000);

it('names the npm packages, never overwrites a folder, and suggests a name', async () => {
  const cwd = await folder({ 'retry/mine.txt': '' });
  expect((await toolpack(['eject', 'loop'], { cwd })).stdout).toMatch(/npm packages: +p-limit@/);
  expect(await toolpack(['eject', 'retry'], { cwd })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('exists already'),
  });
  expect(await toolpack(['eject', 'fs-tool'], { cwd })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('Did you mean "fs-tools"?'),
  });
  expect([await readdir(cwd), await readdir(join(cwd, 'retry'))]).toEqual([['loop', 'retry'], ['mine.txt']]);
});
