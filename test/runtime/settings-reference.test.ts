import { execFile } from 'node:child_process';
import { readdir, readFile } from 'node:fs/promises';
import { promisify } from 'node:util';
import { describe, expect, it } from '@jest/globals';
import { folder } from '../support/runtime.js';

const check = (...args) =>
  promisify(execFile)(process.execPath, ['--import', 'tsx', 'scripts/settings-reference.ts', '--check', ...args]);

describe('the tables of settings', () => {
  it('hold every setting as its schema has it', async () => {
    await expect(check()).resolves.toMatchObject({ stderr: '' });
  });

  it('fail the check with a wrong default, a misspelt marker, or a setting that has no table', async () => {
    const names = (await readdir('docs')).filter((name) => name.endsWith('.md'));
    const pages = Object.fromEntries(
      await Promise.all(names.map(async (name) => [name, await readFile(`docs/${name}`, 'utf8')])),
    );
    pages['server.md'] = pages['server.md'].replace('`127.0.0.1` ', '`0.0.0.0` ');
    pages['replay.md'] = pages['replay.md'].replace('plugin:replay', 'plugin:repaly');
    delete pages['cluster.md'];

    const { code, stderr } = await check(await folder(pages)).catch((error) => error);
    expect(code).toBe(1);
    expect(stderr).toContain('server.md is stale');
    expect(stderr).toContain('replay.md has a marker for "plugin:repaly"');
    expect(stderr).toContain('plugin:replay.file is in no table');
    expect(stderr).toContain('cluster.taskQueue is in no table');
  });
});
