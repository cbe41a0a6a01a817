import { truncate } from 'node:fs/promises';
import { describe, expect, it } from '@jest/globals';
import { pdfOf } from '../support/pdf.js';
import { failureOf } from '../support/runtime.js';
import { exec, PNG, workspace } from './fs-support.js';

const numbered = (count) => Array.from({ length: count }, (_, index) => `line ${index + 1}\n`).join('');

describe('reading files', () => {
  it.each([
    ['LF', Buffer.from('a\né😀\nc\n')],
    ['CRLF', Buffer.from('a\r\né😀\r\nc\r\n')],
    ['CR', Buffer.from('a\ré😀\rc\r')],
    ['no last line break', Buffer.from('a\né😀\nc')],
    ['a BOM', Buffer.from('\ufeffa\né😀\nc\n')],
    ['UTF-16LE', Buffer.from('\ufeffa\r\né😀\r\nc', 'utf16le')],
    ['UTF-16BE', Buffer.from('\ufeffa\né😀\nc', 'utf16le').swap16()],
  ])('gives the same lines for a file with %s', async (_form, bytes) => {
    const { call } = await workspace({ f: bytes });
    expect(await call('fs.read_file_range', { path: 'f', start_line: 1, end_line: 9 })).toBe('1\ta\n2\té😀\n3\tc');
  });

  it('returns a whole file as it is', async () => {
    const { call } = await workspace({ f: 'a\r\n\nb\n', empty: '' });
    expect(await call('fs.read_file', { path: 'f' })).toBe('a\r\n\nb\n');
    expect(await call('fs.read_file', { path: 'empty' })).toBe('');
    expect(await call('fs.read_file', { path: 'f', encoding: 'base64' })).toBe('YQ0KCmIK');
  });

  it('says when bytes are not UTF-8, and reads them in a given encoding', async () => {
    const { call, refusal } = await workspace({ f: Buffer.from('caf\xe9 \x80', 'latin1') });
    expect(await call('fs.read_file', { path: 'f' })).toMatch(/not UTF-8.*encoding/);
    expect(await call('fs.read_file', { path: 'f', encoding: 'windows-1252' })).toBe('café €');
    expect(await refusal('fs.read_file', { path: 'f', encoding: 'klingon' })).toMatch(/not a known encoding/);
  });

  it('cuts a long file at a line and says where to go on', async () => {
    const { call } = await workspace({ f: numbered(50_000) });
    const content = await call('fs.read_file', { path: 'f' });
    const [, last, next] =
      /line (\d+)\n\[Cut before line (\d+) of 50000. Go on with fs.read_file_range, start_line \2.\]$/.exec(content);
    expect(Number(next)).toBe(Number(last) + 1);
    expect(await call('fs.read_file_range', { path: 'f', start_line: 49_999, end_line: 49_999 })).toBe(
      '49999\tline 49999',
    );
  });

  it('pages through one huge line without losing or splitting a character', async () => {
    const line = 'é😀x'.repeat(50_000);
    const { call } = await workspace({ f: `first\n${line}\n` });
    let seen = '';
    for (let skip = '0'; skip; ) {
      const page = await call('fs.read_file_range', {
        path: 'f',
        start_line: 2,
        end_line: 2,
        skip_bytes: Number(skip),
      });
      seen += page.split('\n')[0].slice(2);
      skip = /skip_bytes (\d+)/.exec(page)?.[1];
    }
    expect(seen === line).toBe(true);
  });

  it('reads the start of a file that is too large for a string, and stops a long scan on abort', async () => {
    const { call, at, sdk } = await workspace({ f: numbered(2000) });
    await truncate(at('f'), 2 ** 33);
    expect(await call('fs.read_file_range', { path: 'f', start_line: 2, end_line: 2 })).toBe('2\tline 2');
    const scan = sdk.callTool(
      'fs.read_file_range',
      { path: 'f', start_line: 9000, end_line: 9001 },
      { signal: AbortSignal.timeout(50) },
    );
    expect((await failureOf(scan)).name).toBe('AbortError');
  });

  it('names a binary file and returns an image as an image', async () => {
    const { call, sdk } = await workspace({ 'a.bin': Buffer.of(1, 0, 2), picture: Buffer.from(PNG, 'base64') });
    expect(await call('fs.read_file', { path: 'a.bin' })).toMatch(/^a.bin is a binary file \(3 bytes\)/);
    expect((await sdk.callTool('fs.read_file', { path: 'picture' })).images).toEqual([
      { type: 'image', source: { type: 'data', mimeType: 'image/png', data: PNG } },
    ]);
  });

  it('refuses what is not a file, and ranges that it lacks', async () => {
    const { refusal, at } = await workspace({ 'd/f': 'a\n' });
    await exec('mkfifo', [at('pipe')]);
    expect(await refusal('fs.read_file', { path: 'nope' })).toBe('nope does not exist.');
    expect(await refusal('fs.read_file', { path: 'd' })).toBe('d is a folder.');
    expect(await refusal('fs.read_file', { path: 'pipe' })).toBe('pipe is not a regular file.');
    expect(await refusal('fs.read_file_range', { path: 'd/f', start_line: 2, end_line: 3 })).toBe(
      'd/f ends at line 1.',
    );
    expect(await refusal('fs.read_file_range', { path: 'd/f', start_line: 2, end_line: 1 })).toMatch(
      /before start_line/,
    );
  });

  it('shares one result between the files of a batch, and reports those that fail', async () => {
    const { call, refusal } = await workspace({ big: numbered(9000), small: 'tiny', big2: numbered(9000) });
    const content = await call('fs.batch_read', { paths: ['big', 'small', 'nope', 'big2'] });
    expect(content).toContain('==> small <==\ntiny\n==> nope <==\n[Failed: nope does not exist.]');
    expect(content.match(/Go on with/g)).toHaveLength(2);
    expect(content.length).toBeGreaterThan(18_000);
    expect(await refusal('fs.batch_read', { paths: ['small', 'nope'], continueOnError: false })).toMatch(
      /nope does not/,
    );
  });
});

it('reads from an offset up to a limit, with numbers if asked', async () => {
  const { call } = await workspace({ f: 'a\nb\nc\nd\n' });
  expect(await call('fs.read_file', { path: 'f', offset: 2, limit: 2, line_numbers: true })).toBe(
    '2\tb\n3\tc\n[The file has 4 lines.]',
  );
  expect(await call('fs.read_file', { path: 'f', offset: 3 })).toBe('c\nd\n');
  expect(await call('fs.read_file', { path: 'f', offset: 0, limit: 0 })).toBe('a\nb\nc\nd\n');
});

it('reads the text of a PDF, whatever it is called, and says why one has none', async () => {
  const { call, refusal } = await workspace({
    'one.pdf': pdfOf('Hello there'),
    report: pdfOf('First', 'Second'),
    'scan.pdf': pdfOf(''),
    'broken.pdf': '%PDF-1.4\nnothing',
  });
  expect(await call('fs.read_file', { path: 'one.pdf' })).toBe('Hello there');
  expect(await call('fs.read_file', { path: 'report', offset: 4 })).toBe('[Page 2]\nSecond');
  expect(await call('Read', { file_path: 'one.pdf' })).toBe('1\tHello there');
  expect(await call('fs.read_file', { path: 'scan.pdf' })).toContain('may be a scan');
  expect(await refusal('fs.read_file', { path: 'broken.pdf' })).toMatch(/^broken.pdf is a PDF that cannot be read: \w/);
});
