import { once } from 'node:events';
import { createServer } from 'node:net';
import { describe, expect, it } from '@jest/globals';
import { folder } from '../support/runtime.js';
import { workspace } from './fs-support.js';

it('waits for no editor and no pager', async () => {
  const waits = 'sleep 600 #';
  const names = ['EDITOR', 'VISUAL', 'GIT_EDITOR', 'PAGER'];
  const env = {
    PATH: process.env.PATH,
    HOME: await folder(),
    ...Object.fromEntries(names.map((name) => [name, waits])),
  };
  const { call } = await workspace({}, { env });
  const git = `git -c user.name=T -c user.email=t@example.com -c sequence.editor='${waits}'`;
  const steps = ['init -q', 'commit -q --allow-empty -m one', 'commit -q --allow-empty --amend', 'rebase -q -i --root'];
  const command = `${steps.map((step) => `${git} ${step}`).join(' && ')} && git log --format=%s | $PAGER`;
  expect(await call('exec.run_shell', { command })).toMatch(/^Exit code 0\nstdout:\none/);
  expect(await call('exec.run_shell', { command: '$EDITOR file' })).toBe('Failed. Exit code 1');
});

it.each([
  ['\\033[1;31mFAIL\\033[0m', 'FAIL'],
  ['\\033[38:2::255:0:0m\\033[?25l\\033(BFAIL\\033[K', 'FAIL'],
  ['\\033]8;;http://a\\033\\\\link\\033]8;;\\007', 'link'],
  ['10%%\\r50%%\\r100%%\\r\\ndone', '100%\r\ndone'],
  ['a,1\\rb,2', 'a,1\nb,2'],
  ['N\\bNO\\bO', 'NO'],
])('gives only the words of %s', async (printed, words) => {
  const { call } = await workspace();
  expect(await call('exec.run_shell', { command: `printf '${printed}'` })).toBe(`Exit code 0\nstdout:\n${words}`);
});

it('takes its default time limit from the config', async () => {
  const { refusal } = await workspace({}, { tools: { enabled: true, commandTimeoutMs: 50 } });
  expect(await refusal('exec.run_shell', { command: 'sleep 600' })).toContain('Timed out after 50 ms');
});

describe('waiting for a background command', () => {
  async function started(command) {
    const space = await workspace();
    const { process_id } = await space.value('exec.run_background', { command });
    return { ...space, reading: (args) => ['exec.read_output', { process_id, ...args }] };
  }

  it.each(['ready in \\d+', 'in 12 (dev'])('ends when the output matches %s', async (wait_for) => {
    const { call, reading } = await started("sleep 0.3; printf 'ready \\033[1min\\033[0m 12 (dev)'; sleep 600");
    expect(await call(...reading({ wait_for }))).toBe('Running\nstdout:\nready in 12 (dev)');
  });

  it('ends when its port opens', async () => {
    const probe = createServer().listen(0, '127.0.0.1');
    await once(probe, 'listening');
    const { port } = probe.address();
    await once(probe.close(), 'close');
    const script = `setTimeout(() => (console.log('up'), require('net').createServer().listen(${port}, '127.0.0.1')), 300)`;
    const { call, reading } = await started(`"${process.execPath}" -e "${script}"`);
    expect(await call(...reading({ wait_for_port: port }))).toBe('Running\nstdout:\nup');
  });

  it('says so when the command ends first, or the time is up', async () => {
    const ended = await started('echo no; exit 2');
    expect(await ended.refusal(...ended.reading({ wait_for: 'yes' }))).toMatch(
      /^The process ended before.*code 2.*no$/s,
    );
    const silent = await started('sleep 600');
    expect(await silent.refusal(...silent.reading({ wait_for: 'yes', timeout: 50 }))).toMatch(/^Timed out.*Running$/s);
  });

  it('refuses a pattern that would never finish', async () => {
    const { refusal, reading } = await started(`echo ${'a'.repeat(60)}b; sleep 600`);
    expect(await refusal(...reading({ wait_for: '^(a+)+$' }))).toMatch('The pattern takes too long to match.');
  });
});
