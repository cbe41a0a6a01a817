import { execFileSync } from 'node:child_process';
import { beforeAll, describe, expect, it } from '@jest/globals';
import { folder, forAllTests, start, tool } from '../support/runtime.js';

describe('a tool that works out its effects from its arguments', () => {
  const notes = tool('notes', () => 'ok', {
    effects: ['read', 'write'],
    effectsOf: ({ text }) => (text ? undefined : ['read']),
  });

  it.each([
    [{ policy: { effects: { write: 'ask' } } }, [false, true]],
    [{ policy: { rules: [{ effect: 'write', action: 'ask' }] } }, [false, true]],
    [{ policy: { rules: [{ tool: 'notes', action: 'ask' }] } }, [true, true]],
    [{ policy: { effects: { write: 'deny' } } }, [true, true]],
    [{ security: { allowFileWrite: false } }, [true, true]],
  ])('is spared a question about them, and nothing else: %j', async (config, refused) => {
    const sdk = await start({ ...config, customTools: [notes] });
    const results = [await sdk.callTool('notes', {}), await sdk.callTool('notes', { text: 'new' })];
    expect(results.map(({ isError }) => isError)).toEqual(refused);
  });
});

describe('git in a shell', () => {
  const ASKED = { content: expect.stringContaining('It needs approval') };
  const inFolder = (cwd) => start({ cwd, plugins: ['exec-tools'], policy: { effects: { shell: 'ask' } } });
  let [sdk, cwd] = [];
  beforeAll(() =>
    forAllTests(async () => {
      cwd = await folder({ 'src/a': 'a' });
      execFileSync('sh', ['-c', 'git init -q && git add . && git -c user.name=A -c user.email=a@b commit -qm a'], {
        cwd,
      });
      sdk = await inFolder(cwd);
    }),
  );

  it.each([
    'git status',
    'git log --oneline -n 5 HEAD..HEAD',
    'git diff --stat HEAD~0 -- src/a && git branch -a; git show',
  ])('is a read in %j', async (command) =>
    expect((await sdk.callTool('exec.run_shell', { command })).content).toMatch(/^Exit code:? 0/),
  );

  it.each([
    'git branch new',
    'git branch -D main',
    'git diff --output=out',
    'git diff --ext-diff',
    'git diff --no-index a b',
    'git diff /dev/null src/a',
    'git diff src/../../a src/a',
    'git diff ~/a src/a',
    'git -c core.fsmonitor=true status',
    'git status > out',
    'git status & touch out',
    'git status\ntouch out',
    'git status; touch out',
    'git log $(touch out)',
    'git statuses',
  ])('is asked about in %j', async (command) => {
    expect(await sdk.callTool('exec.run_shell', { command })).toMatchObject(ASKED);
  });

  it('is asked about anywhere but at the top of the repository', async () => {
    const command = 'git status';
    expect(await sdk.callTool('exec.run', { command, cwd: 'src' })).toMatchObject(ASKED);
    expect(await (await inFolder(`${cwd}/src`)).callTool('exec.run', { command })).toMatchObject(ASKED);
  });
});
