import { createHash } from 'node:crypto';
import { chmod, link, lstat, readdir, stat, symlink, utimes, writeFile } from 'node:fs/promises';
import { describe, expect, it } from '@jest/globals';
import fc from 'fast-check';
import { failureOf } from '../support/runtime.js';
import { workspace } from './fs-support.js';

const edit = (old_string, new_string, more) => ({ file_path: 'f', old_string, new_string, ...more });
const lockOf = (name) => `.toolpack-${createHash('sha256').update(name).digest('hex').slice(0, 16)}.tmp`;

describe('editing files', () => {
  it.each([
    ['inserts replacement tokens literally', 'a b', 'a', "$& $1 $$ $'", "$& $1 $$ $' b"],
    ['matches LF text in a CRLF file', 'a\r\nb\r\nc\r\n', 'a\nb', 'x\ny\nz', 'x\r\ny\r\nz\r\nc\r\n'],
    ['matches CRLF text in an LF file', 'a\nb\n', 'a\r\nb', 'x\r\ny', 'x\ny\n'],
    ['keeps the endings of a CR file', 'a\rb\rc', 'a\nb', 'x\ny\nz', 'x\ry\rz\rc'],
    ['keeps mixed endings inside the match', 'a\r\nb\nc\r\n', 'a\nb\nc', 'A\nb\nC', 'A\r\nb\nC\r\n'],
    ['deletes a CRLF line whole', 'a\r\nb\r\nc', 'b\n', '', 'a\r\nc'],
    ['adds a line after a last line without a break', 'a\r\nb', 'b', 'b\nc', 'a\r\nb\r\nc'],
    ['converts line endings when that is the edit', 'a\r\nb\r\n', '\r\n', '\n', 'a\nb\n'],
    ['converts line endings to CRLF too', 'a\nb\n', '\n', '\r\n', 'a\r\nb\r\n'],
    ['strips carriage returns when asked to', 'a\r\nb\r\n', '\r', '', 'a\nb\n'],
    ['keeps a BOM', '\ufeffa', 'a', 'b', '\ufeffb'],
    ['does not rescan what it inserted', 'aa', 'a', 'aa', 'aaaa'],
  ])('%s', async (_title, before, search, replace, after) => {
    const { call, text } = await workspace({ f: before });
    await call('fs.replace_in_file', { path: 'f', search, replace });
    expect(await text('f')).toBe(after);
  });

  it('changes only the meant bytes, in any encoding and with any line endings', async () => {
    const { call, hex, at } = await workspace();
    const line = fc.string({ unit: fc.constantFrom(...'ab $&\\\té😀'), maxLength: 6 });
    const ending = fc.constantFrom('\n', '\r\n');
    const around = fc.array(fc.tuple(line, ending)).map((lines) => lines.flat().join(''));
    const forms = [
      (text) => Buffer.from(text),
      (text) => Buffer.from(`\ufeff${text}`),
      (text) => Buffer.from(`\ufeff${text}`, 'utf16le'),
      (text) => Buffer.from(`\ufeff${text}`, 'utf16le').swap16(),
      (text) => Buffer.concat([Buffer.of(0xa9, 0xed, 0xa0, 0x80), Buffer.from(`é😀${text}`), Buffer.of(0xe2, 0x82)]),
    ];
    const lines = fc.array(line, { maxLength: 4 });
    const property = fc.asyncProperty(
      fc.record({
        head: around,
        tail: around,
        old: lines,
        fresh: lines,
        own: ending,
        typed: ending,
        form: fc.constantFrom(...forms),
      }),
      async ({ head, tail, old, fresh, own, typed, form }) => {
        await writeFile(at('f'), form(`${head}<${old.join(own)}>${own}${tail}`));
        await call('Edit', edit(`<${old.join(typed)}>`, `[${fresh.join(typed)}]`));
        expect(await hex('f')).toBe(form(`${head}[${fresh.join(own)}]${own}${tail}`).toString('hex'));
      },
    );
    await fc.assert(property, { seed: 5, numRuns: 200 });
  });

  it('writes accents into a legacy file only in the encoding that it is told', async () => {
    const { call, refusal, hex } = await workspace({ f: Buffer.from('\xa9 a', 'latin1') });
    expect(await refusal('Edit', edit('a', 'é'))).toMatch(/not valid UTF-8.*encoding/);
    expect(await refusal('Edit', edit('a', '😀', { encoding: 'windows-1252' }))).toMatch(
      /do not exist in windows-1252/,
    );
    await call('Edit', edit('© a', '© é', { encoding: 'windows-1252' }));
    expect(await hex('f')).toBe('a920e9');
  });

  it('helps the next try after no match or several', async () => {
    const { refusal, text } = await workspace({ f: 'if (a) {\n\treturn total;\n}\nif (b) {}\naaa' });
    expect(await refusal('Edit', edit('if (a) {\n  return total;', 'x'))).toMatch(
      /starts at line 1\..*\nif \(a\) \{\n\treturn total;$/,
    );
    expect(await refusal('Edit', edit('if (', 'x'))).toMatch(/occurs 2 times, at lines 1, 4/);
    expect(await refusal('Edit', edit('aa', 'x'))).toMatch(/occurs 2 times/);
    expect(await refusal('Edit', edit('', 'x'))).toMatch(/empty/);
    expect(await refusal('Edit', edit('a', 'a'))).toMatch(/the same/);
    expect(await text('f')).toMatch(/^if \(a\)/);
  });

  it('refuses to edit a binary or missing file', async () => {
    const { refusal, dir } = await workspace({ f: Buffer.of(97, 0) });
    expect(await refusal('Edit', edit('a', 'b'))).toMatch(/binary/);
    expect(await refusal('Edit', edit('a', 'b', { file_path: 'no/f' }))).toBe('no/f does not exist.');
    expect(await readdir(dir)).toEqual(['f']);
  });

  it('keeps permissions, symlinks and hard links', async () => {
    const { call, at, text } = await workspace({ f: 'a', g: 'a' });
    await chmod(at('f'), 0o750);
    await symlink('f', at('soft'));
    await link(at('g'), at('hard'));
    await call('fs.write_file', { path: 'soft', content: 'b' });
    await call('Edit', edit('a', 'b', { file_path: 'g' }));
    expect((await stat(at('f'))).mode & 0o777).toBe(0o750);
    expect((await lstat(at('soft'))).isSymbolicLink()).toBe(true);
    expect([await text('f'), await text('hard')]).toEqual(['b', 'b']);
  });

  it('lands every concurrent edit, from any pack and any runtime, and never shows half a file', async () => {
    const ids = Array.from({ length: 40 }, (_, index) => index);
    const padding = 'x'.repeat(200_000);
    const one = await workspace({ f: `${padding}${ids.map((id) => `<${id}>`).join('')}$` });
    const two = await workspace({}, { cwd: one.dir });
    let isDone = false;
    const edits = Promise.all(
      ids.map((id) =>
        id % 2
          ? one.call('Edit', edit(`<${id}>`, `[${id}]`))
          : two.call('fs.replace_in_file', { path: 'f', search: `<${id}>`, replace: `[${id}]` }),
      ),
    ).finally(() => {
      isDone = true;
    });
    while (!isDone) expect((await one.text('f')).at(-1)).toBe('$');
    await edits;
    expect((await one.text('f')).slice(padding.length)).toBe(`${ids.map((id) => `[${id}]`).join('')}$`);
    expect(await readdir(one.dir)).toEqual(['f']);
  });

  it('gives up waiting for a lock on abort, and takes over one that a crash left', async () => {
    const { sdk, call, at, text } = await workspace({ f: 'a', [lockOf('f')]: '' });
    await failureOf(sdk.callTool('Edit', edit('a', 'b'), { signal: AbortSignal.timeout(100) }));
    expect(await text('f')).toBe('a');
    await utimes(at(lockOf('f')), 0, 0);
    await call('Edit', edit('a', 'c'));
    expect(await text('f')).toBe('c');
  });

  it('writes and appends in the right encoding, creating folders', async () => {
    const { call, refusal, hex, text } = await workspace({ wide: Buffer.from('\ufeffa', 'utf16le') });
    await call('fs.write_file', { path: 'a/b/bytes', content: 'AAH/', encoding: 'base64' });
    await call('fs.append_file', { path: 'wide', content: 'b' });
    await Promise.all([1, 2, 3].map(() => call('fs.append_file', { path: 'logs/new', content: 'é' })));
    expect([await hex('a/b/bytes'), await hex('wide'), await text('logs/new')]).toEqual([
      '0001ff',
      'fffe61006200',
      'ééé',
    ]);
    expect(await refusal('fs.write_file', { path: 'x', content: 'not hex', encoding: 'hex' })).toMatch(
      /Nothing was written/,
    );
    expect(await refusal('fs.write_file', { path: 'a', content: '' })).toBe('a is a folder.');
    expect(await refusal('fs.append_file', { path: 'wide/x', content: '' })).toMatch(/file in the way/);
  });

  it('writes all of a batch or none, unless told otherwise', async () => {
    const { call, refusal, dir, text } = await workspace({ f: 'old', 'z/keep': '' });
    const files = ['f', 'new/deep/g', 'z'].map((path) => ({ path, content: 'new' }));
    expect(await refusal('fs.batch_write', { files })).toBe('No file was changed. z is a folder.');
    expect(await refusal('fs.batch_write', { files: files.slice(0, 2), createDirs: false })).toMatch(
      /folder of new\/deep\/g/,
    );
    await refusal('fs.batch_write', { files: ['f', 'n', 'n/inside'].map((path) => ({ path, content: 'new' })) });
    expect([await readdir(dir), await text('f')]).toEqual([['f', 'z'], 'old']);
    expect(await refusal('fs.batch_write', { files, atomic: false })).toBe('Wrote 2 of 3 files\nz is a folder.');
    expect(await text('new/deep/g')).toBe('new');
    await call('fs.batch_write', {
      files: [
        { path: 'f', content: '1' },
        { path: './f', content: '2' },
      ],
    });
    expect(await text('f')).toBe('2');
  });

  it('makes all the edits of a batch or none', async () => {
    const { call, refusal, text } = await workspace({ f: 'a', g: 'b b' });
    const edits = (replaceAll) => [
      { file: 'f', changes: [{ oldText: 'a', newText: 'x' }] },
      { file: 'g', changes: [{ oldText: 'b', newText: 'y', replaceAll }] },
      { file: 'f', changes: [{ oldText: 'x', newText: 'xx' }] },
    ];
    expect(await refusal('coding.multi_file_edit', { edits: edits(false) })).toMatch(
      /^No file was changed\. g .*2 times/,
    );
    const steps = [
      { old_string: 'a', new_string: 'x' },
      { old_string: 'a', new_string: 'y' },
    ];
    expect(await refusal('MultiEdit', { file_path: 'f', edits: steps })).toMatch(/Edit 2 of 2 failed/);
    expect(await text('f')).toBe('a');
    await call('coding.multi_file_edit', { edits: edits(true) });
    expect([await text('f'), await text('g')]).toEqual(['xx', 'y y']);
  });
});
