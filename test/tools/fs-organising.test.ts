import { readdir, readFile, readlink, symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, it } from '@jest/globals';
import { folder } from '../support/runtime.js';
import { workspace } from './fs-support.js';

describe('organising files', () => {
  it('creates, copies, moves and deletes', async () => {
    const { call, at, text, dir } = await workspace({ 'a/f': 'x' });
    await symlink('f', at('a/link'));
    await call('fs.create_dir', { path: 'p/q' });
    await call('fs.copy', { path: 'a', new_path: 'p/q/b' });
    await call('fs.move', { path: 'p/q/b', new_path: 'new/c' });
    expect([await text('new/c/f'), await readlink(at('new/c/link'))]).toEqual(['x', 'f']);
    await call('fs.delete_file', { path: 'a/link' });
    await call('fs.delete_dir', { path: 'p/q', force: false });
    await call('fs.delete_dir', { path: 'new' });
    expect((await readdir(dir, { recursive: true })).sort()).toEqual(['a', 'a/f', 'p']);
  });

  it.each([
    ['fs.move', { path: 'f', new_path: 'd/g' }, /already exists/],
    ['fs.copy', { path: 'f', new_path: 'd/g' }, /already exists/],
    ['fs.copy', { path: 'd', new_path: 'd/inner' }, /inside it/],
    ['fs.move', { path: 'no', new_path: 'x/y' }, /does not exist/],
    ['fs.move', { path: '.', new_path: 'x' }, /workspace root/],
    ['fs.delete_dir', { path: 'd/..' }, /workspace root/],
    ['fs.delete_dir', { path: '' }, /workspace root/],
    ['fs.delete_dir', { path: 'd', force: false }, /not empty/],
    ['fs.delete_dir', { path: 'f' }, /not a folder/],
    ['fs.delete_file', { path: 'd' }, /is a folder/],
    ['fs.create_dir', { path: 'f' }, /is a file/],
    ['fs.create_dir', { path: 'x/y', recursive: false }, /parent/],
  ])('refuses %s %j and loses nothing', async (name, args, message) => {
    const { refusal, dir, text } = await workspace({ f: 'f', 'd/g': 'g' });
    expect(await refusal(name, args)).toMatch(message);
    expect([(await readdir(dir, { recursive: true })).sort(), await text('d/g')]).toEqual([['d', 'd/g', 'f'], 'g']);
  });
});

describe('confinement', () => {
  it('keeps every tool from a neighbouring folder, by path or by symlink', async () => {
    const parent = await folder({ 'work/f.ts': 'a', 'other/f.ts': 'const kept = 1;' });
    const { refusal, call, at } = await workspace({}, { cwd: join(parent, 'work') });
    await symlink('../other', at('link'));
    for (const dir of ['../other', 'link']) {
      const path = `${dir}/f.ts`;
      const calls = [
        ...['read_file', 'exists', 'stat', 'delete_file'].map((name) => [`fs.${name}`, { path }]),
        ...['list_dir', 'tree', 'create_dir', 'delete_dir'].map((name) => [`fs.${name}`, { path: `${dir}/sub` }]),
        ...['fs.write_file', 'fs.append_file'].map((name) => [name, { path, content: '' }]),
        ...['fs.move', 'fs.copy'].flatMap((name) => [
          [name, { path, new_path: 'n' }],
          [name, { path: 'f.ts', new_path: `${dir}/n` }],
        ]),
        ['fs.batch_read', { paths: [path] }],
        ['fs.batch_write', { files: [{ path, content: '' }] }],
        ['fs.search', { path: dir, query: 'kept' }],
        ['fs.glob', { pattern: `${dir}/*` }],
        ['Edit', { file_path: path, old_string: 'kept', new_string: '' }],
        ['NotebookRead', { notebook_path: path }],
        ['diff.apply', { path, patch: '' }],
        ['coding.get_symbols', { file: path }],
        ['git.status', { repo: dir }],
        ['exec.run', { command: 'true', cwd: dir }],
      ];
      for (const [name, args] of calls) expect(await refusal(name, args)).toMatch(/security\.allowedPaths/);
    }
    expect(await call('fs.search', { path: '.', query: 'kept' })).toMatch(/^No matches/);
    expect(await call('fs.list_dir', { path: '.', recursive: true })).toBe('f.ts\nlink@');
    expect(await readFile(join(parent, 'other/f.ts'), 'utf8')).toBe('const kept = 1;');
  });

  it('opens allowed paths, but never deletes a folder that holds the root', async () => {
    const parent = await folder({ 'work/f': '', other: 'text' });
    const { call, refusal } = await workspace({}, { cwd: join(parent, 'work'), security: { allowedPaths: ['..'] } });
    expect(await call('fs.read_file', { path: '../other' })).toBe('text');
    expect(await refusal('fs.delete_dir', { path: '..' })).toMatch(/workspace root/);
  });

  it('works in a root that is reached through a symlink', async () => {
    const parent = await folder({ 'real/f': 'text' });
    await symlink('real', join(parent, 'root'));
    const { call, refusal } = await workspace({}, { cwd: join(parent, 'root') });
    expect(await call('fs.search', { path: '.', query: 'text' })).toBe('f:1: text');
    await refusal('fs.delete_file', { path: '.' });
  });

  it('never make a file of a path that ends in a slash, nor a folder called ~', async () => {
    const { refusal, call } = await workspace({ 'a.txt': 'a' });
    for (const name of ['fs.move', 'fs.copy'])
      expect(await refusal(name, { path: 'a.txt', new_path: 'new/' })).toMatch(/names a folder/);
    for (const name of ['fs.write_file', 'fs.append_file']) {
      expect(await refusal(name, { path: 'new/', content: 'a' })).toMatch(/names a folder/);
      expect(await refusal(name, { path: '~/a.txt', content: 'a' })).toMatch(/not expanded/);
    }
    expect(await refusal('fs.create_dir', { path: '~' })).toMatch(/not expanded/);
    expect(await call('fs.list_dir', { path: '.' })).toBe('a.txt');
  });

  it('delete within an allowed folder, but never that folder', async () => {
    const { dir: allowed } = await workspace({ 'sub/a.txt': 'a' });
    const { refusal, call } = await workspace({}, { security: { allowedPaths: [allowed] } });
    expect(await refusal('fs.delete_dir', { path: allowed })).toMatch(/never deleted/);
    await call('fs.delete_dir', { path: `${allowed}/sub` });
  });
});
