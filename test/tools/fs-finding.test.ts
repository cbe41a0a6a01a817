import { mkdir } from 'node:fs/promises';
import { describe, expect, it } from '@jest/globals';
import { failureOf } from '../support/runtime.js';
import { workspace } from './fs-support.js';

const project = {
  '.gitignore': 'dist/\n*.gen.ts\n',
  '.git/config': 'needle',
  '.github/ci.yml': 'needle',
  'dist/out.ts': 'needle',
  'src/a.ts': 'one\r\nNeedle(x)\r\n',
  'src/a.gen.ts': 'needle',
  'src/deep/é b.tsx': '--needle\n',
  'src/blob.bin': Buffer.from('\0needle'),
  'top.ts': '',
};

describe('searching', () => {
  it('finds text in hidden files, but not in ignored or binary ones', async () => {
    const { call } = await workspace(project);
    expect(await call('fs.search', { path: '.', query: 'needle' })).toBe(
      '.github/ci.yml:1: needle\nsrc/a.ts:2: Needle(x)\nsrc/deep/é b.tsx:1: --needle',
    );
    expect(await call('Grep', { pattern: '[nN]eedle', include: '*.ts' })).toBe('src/a.ts:2: Needle(x)');
    expect(await call('Grep', { pattern: '[nN]eedle', include: '!*.{ts,yml}' })).toBe('src/deep/é b.tsx:1: --needle');
    expect(await call('fs.search', { path: 'dist', query: 'needle' })).toBe('dist/out.ts:1: needle');
    expect(await call('fs.search', { path: 'src/blob.bin', query: 'needle' })).toMatch(/binary file/);
  });

  it('takes a query as text unless it is told otherwise', async () => {
    const { call, refusal } = await workspace(project);
    const search = (more) => call('fs.search', { path: 'src', ...more });
    expect(await search({ query: '--needle' })).toMatch(/b.tsx:1/);
    expect(await search({ query: 'e(x' })).toMatch(/a.ts:2/);
    expect(await search({ query: '^o.e$', regex: true })).toBe('src/a.ts:1: one');
    expect(await search({ query: 'needle', case_sensitive: true, recursive: false })).toMatch(/^No matches/);
    expect(await refusal('Grep', { pattern: 'e(x' })).toMatch(/unclosed group/);
  });

  it('says when there are more matches, and cuts long lines', async () => {
    const { call } = await workspace({ f: 'hit\n'.repeat(100_000), long: `needle${'x'.repeat(1e6)}` });
    expect(await call('fs.search', { path: 'f', query: 'hit', max_results: 2 })).toMatch(
      /^f:1: hit\nf:2: hit\n\[Cut: there are more than 2/,
    );
    expect((await call('Grep', { pattern: 'needle' })).length).toBeLessThan(500);
  });

  it('stops on abort', async () => {
    const { sdk } = await workspace(project);
    const stop = new AbortController();
    sdk.on('event', ({ type }) => type === 'tool_start' && setImmediate(() => stop.abort()));
    expect((await failureOf(sdk.callTool('Grep', { pattern: 'x' }, { signal: stop.signal }))).name).toBe('AbortError');
  });
});

describe('globbing', () => {
  it.each([
    [{ pattern: '**/*.ts' }, ['src/a.ts', 'top.ts']],
    [{ pattern: '*.ts' }, ['top.ts']],
    [{ pattern: './src/**/*.{ts,tsx}' }, ['src/a.ts', 'src/deep/é b.tsx']],
    [{ pattern: '{src,.github}/*.{ts,yml}' }, ['.github/ci.yml', 'src/a.ts']],
    [{ pattern: 'src/a.ts' }, ['src/a.ts']],
    [{ pattern: 'dist/*' }, ['dist/out.ts']],
    [{ pattern: 'missing/*' }, []],
    [{ pattern: '**', cwd: 'src', ignore: ['deep', '*.bin'] }, ['a.ts']],
    [{ pattern: '**', onlyDirectories: true }, ['.github', 'empty', 'empty/too', 'src', 'src/deep']],
    [{ pattern: 'src/*', onlyFiles: false }, ['src/a.ts', 'src/blob.bin', 'src/deep']],
  ])('finds %j', async (args, paths) => {
    const { value, at } = await workspace(project);
    await mkdir(at('empty/too'), { recursive: true });
    expect(await value('fs.glob', args)).toEqual(paths);
  });

  it('takes and gives absolute paths', async () => {
    const { call, at } = await workspace(project);
    expect(await call('fs.glob', { pattern: at('*.ts'), absolute: true })).toBe(at('top.ts'));
  });
});

describe('looking around', () => {
  it('lists folders and shows trees without entering bulky ones', async () => {
    const { call, refusal } = await workspace({ 'a/b/c/d': '', 'node_modules/x/y': '', z: '' });
    expect(await call('fs.list_dir', { path: '.' })).toBe('a/\nnode_modules/\nz');
    expect(await call('fs.list_dir', { path: '.', recursive: true })).toBe(
      'a/\na/b/\na/b/c/\na/b/c/d\nnode_modules/\nz',
    );
    expect(await call('fs.tree', { path: '.', depth: 2 })).toBe('.\n  a/\n    b/\n  node_modules/\n  z');
    expect(await refusal('fs.tree', { path: 'z' })).toBe('z is not a folder.');
    expect(await refusal('fs.list_dir', { path: 'no' })).toBe('no does not exist.');
  });

  it('tells what exists and what it is', async () => {
    const { value, refusal } = await workspace({ f: 'abc' });
    expect(await value('fs.exists', { path: 'f' })).toEqual({ exists: true, type: 'file' });
    expect(await value('fs.exists', { path: 'f/g' })).toEqual({ exists: false });
    expect(await value('fs.stat', { path: 'f' })).toMatchObject({ type: 'file', size: 3 });
    expect(await refusal('fs.stat', { path: 'g' })).toBe('g does not exist.');
  });
});

describe('the scope of a search', () => {
  it('takes no .gitignore from above the repository', async () => {
    const { at } = await workspace({ '.gitignore': '*.ts\n', 'repo/.git/HEAD': '', 'repo/a.ts': 'needle' });
    const { call } = await workspace({}, { cwd: at('repo') });
    expect(await call('Grep', { pattern: 'needle' })).toBe('a.ts:1: needle');
    expect(await call('Glob', { pattern: '**/*.ts' })).toBe('a.ts');
  });

  it('takes an include glob from the workspace as well as from the folder', async () => {
    const { call } = await workspace({ 'src/lib/a.ts': 'needle', 'src/b.ts': 'needle' });
    for (const include of ['src/lib/*.ts', 'lib/*.ts'])
      expect(await call('Grep', { pattern: 'needle', path: 'src', include })).toBe('src/lib/a.ts:1: needle');
  });
});

describe('searching for a model', () => {
  const files = { 'a.txt': 'one\nhit\nthree\nfour\nhit\n', 'docs/b.txt': 'hit\n' };

  it('gives context lines, only the files, and totals where it cuts', async () => {
    const { call } = await workspace(files);
    expect(await call('fs.search', { query: 'three', context: 1 })).toBe('a.txt-2- hit\na.txt:3: three\na.txt-4- four');
    expect(await call('fs.search', { query: 'h.t', regex: true, files_only: true })).toBe('a.txt\ndocs/b.txt');
    expect(await call('fs.search', { query: 'hit', max_results: 1 })).toContain('3 matches in 2 files');
  });

  it('gives the next step when nothing matches', async () => {
    const { call } = await workspace(files);
    expect(await call('fs.search', { query: 'one|four' })).toContain('pass regex');
    expect(await call('fs.search', { query: 'docs' })).toMatch(/in their path:\ndocs\/b.txt$/);
  });

  it('keeps ignored folders and long runs of files out of a tree', async () => {
    const many = Object.fromEntries(Array.from({ length: 100 }, (_, index) => [`data/${100 + index}`, '']));
    const { call } = await workspace({ ...many, '.gitignore': 'dist', 'dist/out.js': '', 'src/a.ts': '' });
    const tree = await call('fs.tree', {});
    expect(tree).toMatch(/\n {4}139\n {4}\[60 more files\]\n {2}dist\/\n {2}src\/\n {4}a.ts$/);
  });
});
