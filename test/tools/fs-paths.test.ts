import { describe, expect, it } from '@jest/globals';
import { tapping } from '../support/runtime.js';
import { workspace } from './fs-support.js';

describe('a path that is nearly right', () => {
  it.each([
    ['Shot 9.41\u202fPM.txt', 'Shot 9.41 PM.txt'],
    ['cafe\u0301/it\u2019s \u2013 new.txt', "caf\u00e9/it's - new.txt"],
    ['my docs/a b.txt', 'my\\ docs/a\\ b.txt'],
    ['my docs/a b.txt', 'my%20docs/a%20b.txt'],
    ['src/a.txt', ' "src/a.txt" '],
    ['src/a.txt', '@src/a.txt'],
    ['src/a.txt', 'src\\a.txt'],
    ['README.md', 'readme.md'],
  ])('leads to %j from %j, which is what a guard sees', async (real, given) => {
    const seen = [];
    const plugins = [tapping('toolGuard', (call) => void seen.push(call.arguments.path))];
    const { call } = await workspace({ [real]: 'Found' }, { plugins });
    expect([await call('fs.read_file', { path: given }), seen]).toEqual(['Found', [real]]);
  });

  it('is never taken for another real name by a tool that writes, or that is asked about it', async () => {
    const { call, refusal, text } = await workspace({ 'types/a.ts': 'kept', 'a b': '', 'x-y': '' });
    await refusal('fs.delete_dir', { path: '@types' });
    for (const path of ['a%20b', 'x\u2013y']) await refusal('fs.delete_file', { path });
    await call('fs.write_file', { path: '@types/a.ts', content: 'new' });
    expect([await text('types/a.ts'), await text('@types/a.ts')]).toEqual(['kept', 'new']);
    expect(await call('fs.exists', { path: 'TYPES/a.ts' })).toBe('{"exists":false}');
  });

  it.each(['src\\b.ts', '"src/b.ts"', 'src/b.ts '])('names the new file src/b.ts as %j', async (path) => {
    const { call, text } = await workspace({ 'src/a.ts': '' });
    await call('fs.write_file', { path, content: 'new' });
    expect(await text('src/b.ts')).toBe('new');
  });

  it('may be a file URL', async () => {
    const { call, dir } = await workspace({ 'a b.txt': 'Found' });
    expect(await call('fs.read_file', { path: `file://${dir}/a%20b.txt` })).toBe('Found');
  });

  it('is left alone when it exists, has two meanings, or would change another file', async () => {
    const files = { '@a': 'at', a: 'plain', 'x\u00a0y': '', 'x\u202fy': '', 'Notes.md': 'kept', 'p\u202fq': 'kept' };
    const { call, refusal, text } = await workspace(files);
    expect(await call('fs.read_file', { path: '@a' })).toBe('at');
    expect(await refusal('fs.read_file', { path: 'x y' })).toContain('does not exist');
    expect(await refusal('fs.delete_file', { path: 'notes.md' })).toContain('Did you mean "Notes.md"?');
    await call('fs.write_file', { path: 'p q', content: 'new' });
    expect([await text('Notes.md'), await text('p\u202fq'), await text('p q')]).toEqual(['kept', 'kept', 'new']);
  });
});

describe('a made-up path', () => {
  const files = { 'package.json': '', 'web/package.json': '', 'web/src/main.ts': '', 'node_modules/x/main.ts': '' };

  it.each([
    ['/path/to/package.json', '"package.json" or "web/package.json"'],
    ['/home/user/web/package.json', '"web/package.json"'],
    ['src/main.js', '"web/src/main.ts"'],
    ['web/src/main.ts:12', '"web/src/main.ts"'],
    ['pakage.json', '"package.json" or "web/package.json"'],
  ])('%s gets the near match', async (path, near) => {
    const message = await (await workspace(files)).refusal('fs.read_file', { path });
    expect(message).toContain(`Did you mean ${near}?`);
    expect(message).not.toContain('allowedPaths');
  });

  it('with no match says what to give instead', async () => {
    const { refusal } = await workspace(files);
    expect(await refusal('fs.write_file', { path: '/path/to/hello.txt', content: '' })).toContain(
      'such as "hello.txt"',
    );
  });
});

describe('a glob', () => {
  const files = Object.fromEntries(
    ['app/[lang]/(shop)/page.tsx', 'app/l/shop/page.tsx', 'app/[id].tsx', 'app/i.tsx'].map((path) => [path, 'text']),
  );

  it.each([
    ['app/[lang]/(shop)/**', 'app/[lang]/(shop)/page.tsx'],
    ['**/(shop)/*.tsx', 'app/[lang]/(shop)/page.tsx'],
    ['**/[id].tsx', 'app/[id].tsx'],
    ['app/[h-j].tsx', 'app/i.tsx'],
    ['app/@(l|m)/**', 'app/l/shop/page.tsx'],
  ])('%s finds only %s', async (pattern, found) => {
    expect(await (await workspace(files)).call('fs.glob', { pattern })).toBe(found);
  });

  it('narrows a search to a folder in brackets', async () => {
    const { call } = await workspace(files);
    expect(await call('fs.search', { query: 'text', include: 'app/[lang]/(shop)/**' })).toContain('(shop)/page.tsx:1');
  });

  it('looks deeper for the model when a bare pattern or a folder matches nothing', async () => {
    const { call, value } = await workspace({ 'src/a.ts': '' });
    for (const pattern of ['*.ts', 'src'])
      expect(await call('fs.glob', { pattern })).toMatch(/^\[Nothing matches.*\nsrc\/a.ts$/);
    expect(await value('fs.glob', { pattern: '*.ts' })).toEqual([]);
  });
});
