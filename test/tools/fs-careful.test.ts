import { writeFile } from 'node:fs/promises';
import { expect, it } from '@jest/globals';
import { folder, startScripted } from '../support/runtime.js';
import { workspace } from './fs-support.js';

const careful = (files, more) => workspace(files, { tools: { enabled: true, carefulEdits: true }, ...more });
const overwrite = ['fs.write_file', { path: 'a', content: 'new' }];

it('refuses an ambiguous edit, and shows the lines of one that it makes', async () => {
  const { call, refusal, text } = await careful({ a: 'one\nx = 1\nx = 1\nfour\nfive\nsix\nseven\n' });
  expect(await refusal('fs.replace_in_file', { path: 'a', search: 'x = 1', replace: 'y' })).toContain('at lines 2, 3');
  expect(await call('fs.replace_in_file', { path: 'a', search: 'six', replace: '6' })).toBe(
    'Replaced 1 occurrence in a. It now reads:\n4\tfour\n5\tfive\n6\t6\n7\tseven',
  );
  await call('fs.replace_in_file', { path: 'a', search: 'x = 1', replace: 'y', all: true });
  expect(await text('a')).toMatch(/^one\ny\ny\n/);
});

it('overwrites only a file that was read as it is now', async () => {
  const { call, refusal, text, at } = await careful({ a: 'old' });
  expect(await refusal(...overwrite)).toContain('you have not read it. Read it with fs_read_file');
  expect(await refusal('fs.batch_write', { files: [{ path: './a', content: '' }] })).toContain('have not read');
  await call('fs.read_file', { path: 'a' });
  await writeFile(at('a'), 'by a person');
  expect(await refusal(...overwrite)).toContain('has changed since');
  expect(await text('a')).toBe('by a person');
  await call('fs.batch_read', { paths: ['a'] });
  await call(...overwrite);
  expect(await text('a')).toBe('new');
});

it('counts its own writes, and its edits of what it knows', async () => {
  const { call, refusal } = await careful({ b: 'unread', empty: '' });
  await call(...overwrite);
  await call('fs.append_file', { path: 'a', content: '!' });
  await call('fs.replace_in_file', { path: 'a', search: '!', replace: '??' });
  await call(...overwrite);
  await call('fs.write_file', { path: 'empty', content: 'x' });
  await call('fs.append_file', { path: 'b', content: '!' });
  expect(await refusal('fs.write_file', { path: 'b', content: '' })).toContain('have not read');
});

it('asks nobody about a write that it will refuse, and notices a change made while a person is asked', async () => {
  let asked = 0;
  const approve = async () => (asked++, await writeFile(at('a'), 'meanwhile'), true);
  const { call, refusal, text, at } = await careful({ a: 'old' }, { policy: { effects: { write: 'ask' } }, approve });
  await refusal(...overwrite);
  await call('fs.read_file', { path: 'a' });
  expect(await refusal(...overwrite)).toContain('has changed since');
  expect([asked, await text('a')]).toEqual([1, 'meanwhile']);
});

it('refuses a write that comes in the same reply as the first read', async () => {
  const [read, write] = [['fs.read_file', { path: 'a' }], overwrite].map(([name, args]) => ({ name, arguments: args }));
  const options = { cwd: await folder({ a: 'old' }), tools: { enabled: true, carefulEdits: true } };
  const { sdk } = await startScripted([{ calls: [read, write] }, { calls: [read, write] }, 'ok'], options);
  const results = (await sdk.generate('Go')).tool_calls.map(({ result }) => result);
  expect(results).toEqual(['old', expect.stringContaining('before you had seen a'), 'old', 'Wrote 3 bytes to a']);
});
