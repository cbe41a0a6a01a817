import { expect, it } from '@jest/globals';
import { calling, folder, startScripted, writeFiles } from '../support/runtime.js';
import { exec, workspace } from './fs-support.js';

const IDENTITY = ['AUTHOR', 'COMMITTER'].flatMap((who) => [
  [`GIT_${who}_NAME`, 'T'],
  [`GIT_${who}_EMAIL`, 't@example.com'],
]);
const env = { PATH: process.env.PATH, ...Object.fromEntries(IDENTITY) };

/** `main` and `side` have each changed the one line of `f`. */
async function forked(options) {
  const cwd = await folder();
  const script = `git init -qb main; echo base > f; git add f; git commit -qm Base; git switch -qc side; echo side > f
    git commit -qam Side; git switch -q main; echo main > f; git commit -qam 'Main' -m 'The reason.'`;
  await exec('sh', ['-ec', script], { cwd, env });
  return workspace({}, { cwd, env, ...options });
}

it('shows a commit, and a diff against a ref', async () => {
  const { call, refusal } = await forked();
  expect(await call('git.diff', { commit: 'HEAD' })).toMatch(/Main.*The reason\..*-base\n\+main/s);
  expect(await call('git.diff', { ref: 'side' })).toContain('-side\n+main');
  expect(await call('git.diff', { ref: 'main...side' })).toContain('-base\n+side');
  for (const ref of ['--output=x', 'HEAD:f']) expect(await refusal('git.diff', { ref })).toContain('not the name');
});

it('shows a merge that has stopped, and commits it only once it is resolved', async () => {
  const { call, refusal, dir } = await forked();
  await call('exec.run', { command: 'git merge side' });
  expect(await call('git.status', {})).toMatch(/UU f\nA merge is in progress/);
  await call('git.add', { path: 'f' });
  expect(await refusal('git.commit', { message: 'Merge' })).toContain('conflict markers:\nf\n');
  await writeFiles(dir, { f: 'Title\n=======\nboth\n' });
  await call('git.add', { path: 'f' });
  await call('git.commit', { message: 'Merge' });
  expect(await call('git.status', {})).not.toContain('in progress');
});

it('with careful edits, keeps the shell from committing even half a conflict', async () => {
  const { call, refusal, dir } = await forked({ tools: { enabled: true, carefulEdits: true } });
  const committing = ['exec.run_shell', { command: 'git add -A && git commit -m Merge' }];
  await call('exec.run', { command: 'git merge side' });
  await writeFiles(dir, { f: 'main\n=======\nside\n>>>>>>> side\n' });
  expect(await refusal(...committing)).toContain('conflict markers:\nf\n');
  await writeFiles(dir, { f: 'both\n' });
  expect(await call(...committing)).toMatch(/^Exit code 0/);
});

it('commits markers that are meant, and their removal', async () => {
  const { call, dir } = await forked();
  for (const [f, allowConflictMarkers] of [
    ['<<<<<<< a\r\n=======\r\n>>>>>>> b\r\n', true],
    ['clean', false],
  ]) {
    await writeFiles(dir, { f });
    await call('git.add', { path: 'f' });
    expect(await call('git.commit', { message: 'Fixture', allowConflictMarkers })).toContain('Fixture');
  }
});

it('writes, adds, commits and pushes in the order of one reply', async () => {
  const [{ dir: cwd }, remote] = [await forked(), await folder()];
  await exec('git', ['init', '--quiet', '--bare', remote]);
  const commands = ['sleep 0.2; git add g', 'git commit -qm New', `git push -q ${remote} main`];
  const calls = [
    calling('fs.write_file', { path: 'g', content: 'x' }),
    ...commands.map((command) => calling('exec.run_shell', { command })),
  ];
  const { sdk } = await startScripted([{ calls: calls.flatMap((reply) => reply.calls) }, 'ok'], {
    cwd,
    env,
    tools: true,
  });
  await sdk.generate('Go');
  expect((await exec('git', ['log', '-1', '--format=%s', 'main'], { cwd: remote })).stdout).toBe('New\n');
});
