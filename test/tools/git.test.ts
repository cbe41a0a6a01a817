import { chmod } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, it } from '@jest/globals';
import { eventually, failureOf, folder, writeFiles } from '../support/runtime.js';
import { exec, isRunning, workspace } from './fs-support.js';

const env = {
  PATH: process.env.PATH,
  GIT_CONFIG_NOSYSTEM: '1',
  GIT_AUTHOR_NAME: 'Test',
  GIT_AUTHOR_EMAIL: 'test@example.com',
  GIT_COMMITTER_NAME: 'Test',
  GIT_COMMITTER_EMAIL: 'test@example.com',
};

/** A repository on `main`, with `files` committed if there are any. */
async function repository(files = {}) {
  const tools = await workspace(files, { env });
  const git = async (...args) => (await exec('git', args, { cwd: tools.dir, env })).stdout.trim();
  await git('init', '--initial-branch=main');
  if (Object.keys(files).length > 0) await git('add', '.').then(() => git('commit', '-m', 'First'));
  return { ...tools, git, write: (more) => writeFiles(tools.dir, more) };
}

describe('git tools', () => {
  it('take an empty repository to its first commit, with names that are not ASCII', async () => {
    const { call, refusal, write, git } = await repository();
    expect(await call('git.log')).toBe('No commits yet.');
    expect(await call('git.branch_list')).toBe('* main (no commits yet)');
    expect(await call('git.diff')).toBe('No unstaged changes.');
    expect(await refusal('git.branch_create', { name: 'x' })).toMatch(/needs a commit/);
    await call('git.branch_create', { name: 'größe', checkout: true });
    await write({ '日本語.txt': 'héllo\n' });
    expect(await call('git.status')).toBe('## No commits yet on größe\n?? 日本語.txt');
    await call('git.add', { path: '.' });
    expect(await call('git.diff', { staged: true })).toMatch(/b\/日本語.txt\n.*\n\+héllo\n$/);
    await call('git.commit', { message: '--amend "$(é)"\n\n# kept' });
    expect(await git('log', '--format=%B')).toBe('--amend "$(é)"\n\n# kept');
    expect(await call('git.log')).toMatch(/^\w+ [\d-]{10} Test: --amend "\$\(é\)"$/);
    expect(await call('git.blame', { path: '日本語.txt' })).toMatch(/Test [\d-]{10} 1\) héllo$/);
    expect(await refusal('git.commit', { message: 'Again' })).toMatch(/nothing to commit/);
  });

  it('never take a branch for a path, and never lose uncommitted work', async () => {
    const { call, refusal, write, text, git } = await repository({ notes: 'old', '.gitignore': '.env\n' });
    await write({ notes: 'unsaved' });
    for (const branch of ['notes', '.', '-f', '--discard-changes']) await refusal('git.checkout', { branch });
    await call('git.branch_create', { name: 'notes' });
    await call('git.checkout', { branch: 'notes' });
    expect([await git('branch', '--show-current'), await text('notes')]).toEqual(['notes', 'unsaved']);

    await write({ '.env': 'tracked here' });
    await git('add', '--force', '.env');
    await git('commit', '-m', 'Second');
    await call('git.checkout', { branch: 'main' });
    await write({ '.env': 'precious' });
    await refusal('git.checkout', { branch: 'notes' });
    await refusal('git.branch_create', { name: 'third', startPoint: 'notes', checkout: true });
    expect(await text('.env')).toBe('precious');
  });

  it('never take an argument for an option or a pattern', async () => {
    const { call, refusal, write, git } = await repository({ f: '' });
    await write({ '--all': '', '[id].ts': '', 'i.ts': '' });
    await Promise.all(['--all', '[id].ts'].map((path) => call('git.add', { path })));
    expect(await git('diff', '--cached', '--name-only')).toBe('--all\n[id].ts');
    expect(await call('git.log', { path: '--patch' })).toBe('No commits match.');
    expect(await call('git.diff', { path: '--stat' })).toBe('No unstaged changes.');
    await refusal('git.blame', { path: '--help' });
    await refusal('git.branch_create', { name: '-D', startPoint: 'main' });
    await refusal('git.branch_create', { name: 'x', startPoint: '--force' });
    expect(await call('git.branch_list', { remote: true })).toBe('* main');
  });

  it('work on a detached head', async () => {
    const { call, refusal, git } = await repository({ f: '' });
    const branch = await git('rev-parse', 'HEAD');
    await refusal('git.checkout', { branch });
    await call('git.checkout', { branch, detach: true });
    expect(await call('git.status')).toMatch(/no branch.*\nNo changes/);
    expect(await call('git.branch_list')).toMatch(/^\* \(HEAD detached/);
    expect(await call('git.log')).toMatch(/First$/);
  });

  it('work on a given repository, and say when there is none', async () => {
    const dir = await folder({ 'app/f': '' });
    await exec('git', ['init', 'app'], { cwd: dir, env });
    const { call, refusal } = await workspace({}, { cwd: dir, env: { ...env, GIT_DIR: join(dir, 'elsewhere') } });
    for (const name of ['git.status', 'git.diff', 'git.log', 'git.branch_list'])
      expect(await refusal(name)).toMatch(/pass that as repo/);
    expect(await call('git.add', { repo: 'app', path: 'f' })).toBe("add 'f'");
  });

  it('keep to a workspace that is only part of a repository', async () => {
    const { write, at, git } = await repository({ 'part/f': 'a\n', outside: 'a\n' });
    await git('branch', 'other');
    await write({ 'part/f': 'b\n', outside: 'b\n' });
    const { call, refusal } = await workspace({}, { cwd: at('part'), env });
    expect(await call('git.status')).toBe('## main\n M f');
    expect(await call('git.diff')).not.toContain('outside');
    expect(await refusal('git.checkout', { branch: 'other' })).toMatch(/allowedPaths/);
  });

  it("report a commit hook's refusal, and end a hook on abort", async () => {
    const { refusal, write, at, sdk, text } = await repository();
    await write({ '.git/hooks/pre-commit': '#!/bin/sh\necho lint failed; exit 1' });
    await chmod(at('.git/hooks/pre-commit'), 0o755);
    expect(await refusal('git.commit', { message: 'x' })).toMatch(/lint failed/);

    await write({ '.git/hooks/pre-commit': '#!/bin/sh\necho $$ > new; mv new pid; sleep 100' });
    const stop = new AbortController();
    const commit = failureOf(sdk.callTool('git.commit', { message: 'x' }, { signal: stop.signal }));
    const pid = (await eventually(() => text('pid'))).trim();
    stop.abort();
    await commit;
    await eventually(async () => expect(await isRunning(pid)).toBe(false));
  });

  it('say when git is not installed', async () => {
    const { refusal } = await workspace({}, { env: { PATH: await folder() } });
    expect(await refusal('git.status')).toMatch(/Cannot start git.*installed/);
  });

  it('never commit what is staged outside the workspace', async () => {
    const { dir, write, git } = await repository({ 'top.txt': '1', 'part/deep/a.txt': '1', 'part/b.txt': '1' });
    const { call, refusal } = await workspace({}, { cwd: join(dir, 'part'), env });
    await write({ 'top.txt': '2', 'part/b.txt': '2' });
    await git('add', '.');
    expect(await refusal('git.commit', { message: 'Second' })).toMatch(/outside the workspace are staged/);
    await git('reset', 'top.txt');
    await call('git.commit', { message: 'Second', repo: 'deep' });
    expect(await git('show', '--name-only', '--format=')).toBe('part/b.txt');
  });

  it('refuse a working tree that the config puts outside the workspace', async () => {
    const { git, refusal } = await repository({ 'a.txt': 'inside' });
    await git('config', 'core.worktree', await folder({ 'a.txt': 'outside' }));
    expect(await refusal('git.diff')).toMatch(/outside the workspace/);
  });

  it('name the commit that a switch leaves on no branch', async () => {
    const { call, git } = await repository({ 'a.txt': '1' });
    await git('switch', '--detach');
    await git('commit', '--allow-empty', '-m', 'Adrift');
    const hash = await git('rev-parse', '--short', 'HEAD');
    expect(await call('git.checkout', { branch: 'main' })).toContain(`Commit ${hash} is now on no branch`);
  });
});
