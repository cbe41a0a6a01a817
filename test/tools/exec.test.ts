import { writeFile } from 'node:fs/promises';
import { describe, expect, it } from '@jest/globals';
import { eventually, failureOf, folder } from '../support/runtime.js';
import { isRunning, runProgram, workspace } from './fs-support.js';

/** Starts a child that ignores SIGTERM and one in a process group of its own, notes their ids, and waits. */
const FAMILY = {
  'family.cjs': `
    const { spawn } = require('node:child_process');
    const children = [spawn('sh', ['-c', 'trap "" TERM; sleep 100']), spawn('sleep', ['100'], { detached: true })];
    require('node:fs').writeFileSync('pids', [process.pid, ...children.map((child) => child.pid)].join(' '));`,
};
const family = `"${process.execPath}" family.cjs`;
const pidsIn = (text) =>
  eventually(async () => {
    const pids = (await text('pids')).split(' ');
    expect(pids).toHaveLength(3);
    return pids;
  });
const running = (pids) => Promise.all(pids.map(isRunning));

describe('commands', () => {
  it('returns the exit code and both streams', async () => {
    const { call, at, refusal } = await workspace({ 'sub/f': '' });
    expect(await call('exec.run', { command: 'pwd; echo bad >&2; exit 3', cwd: 'sub' })).toBe(
      `Failed. Exit code 3\nstdout:\n${at('sub')}\nstderr:\nbad`,
    );
    expect(await call('exec.run_shell', { command: 'echo {a,b} | tr a x' })).toBe('Exit code 0\nstdout:\nx b');
    expect(await call('exec.run', { command: 'kill -TERM $$' })).toBe('Ended by SIGTERM');
    expect(await call('exec.run', { command: 'cat' })).toBe('Exit code 0');
    expect(await refusal('exec.run', { command: 'true', cwd: 'no' })).toBe('no does not exist.');
  });

  it.each(['exec.run_shell', 'Bash'])(
    '%s shows the last whole lines while it runs, with no key or code',
    async (name) => {
      const key = 'sk-0123456789abcdef';
      const { sdk, call, at } = await workspace({}, { env: { PATH: process.env.PATH, OPENAI_API_KEY: key } });
      const events = [];
      sdk.on('event', (event) => events.push(event));
      const shown = () => events.filter(({ type }) => type === 'tool_progress');
      const start = `seq 9; printf '\\033[31m${key}\\033[0m\\r\\n%0300d\\nsk-0123' 0`;
      const running = call(name, { command: `${start}; until [ -e go ]; do sleep 0.02; done; kill -KILL $$` });
      await eventually(() =>
        expect(shown().at(-1)).toMatchObject({ progress: 11, message: `7\n8\n9\n[redacted]\n${'0'.repeat(200)}` }),
      );
      await writeFile(at('go'), '');
      await running;
      expect(events.find(({ type }) => type === 'tool_end').result.exitCode).toBe(137);
    },
  );

  it('decodes a character that arrives in two pieces', async () => {
    const { call } = await workspace();
    expect(await call('exec.run', { command: "printf '\\303'; sleep 0.05; printf '\\251'" })).toMatch(/\né$/);
  });

  it('keeps the start and the end of long output on both streams', async () => {
    const { call } = await workspace();
    const content = await call('exec.run', { command: 'seq 500000; seq 400000 >&2' });
    expect(content).toMatch(
      /^Exit code 0\nstdout:\n1\n2\n.*\[Cut: \d+ characters.*\n500000\nstderr:\n1\n.*\[Cut.*\n400000$/s,
    );
  });

  it('returns when the command exits, and ends what it left behind at shutdown', async () => {
    const { call, sdk } = await workspace();
    const pid = (await call('exec.run', { command: 'sleep 100 & echo $!' })).split('\n').at(-1);
    expect(await isRunning(pid)).toBe(true);
    await sdk.disconnect();
    expect(await isRunning(pid)).toBe(false);
  });

  it('ends the whole tree at the time limit, and keeps the output so far', async () => {
    const { refusal, text } = await workspace(FAMILY);
    expect(await refusal('exec.run', { command: `echo begun; ${family}`, timeout: 3000 })).toMatch(
      /^Timed out after 3000 ms.*\nbegun/s,
    );
    expect(await running(await pidsIn(text))).toEqual([false, false, false]);
  });

  it.each(['exec.run', 'exec.run_shell', 'Bash'])('ends the whole tree when %s is aborted', async (name) => {
    const { sdk, text } = await workspace(FAMILY);
    const stop = new AbortController();
    const call = failureOf(sdk.callTool(name, { command: family }, { signal: stop.signal }));
    const pids = await pidsIn(text);
    stop.abort();
    expect((await call).name).toBe('AbortError');
    await eventually(async () => expect(await running(pids)).toEqual([false, false, false]));
  });

  it('ends a running command before disconnect resolves', async () => {
    const { sdk, text } = await workspace(FAMILY);
    const call = failureOf(sdk.callTool('exec.run', { command: family }));
    const pids = await pidsIn(text);
    await sdk.disconnect();
    expect(await running(pids)).toEqual([false, false, false]);
    await call;
  });
});

describe('background processes', () => {
  it('are read, listed and ended by id, within their session', async () => {
    const { call, value, refusal, text, dir } = await workspace(FAMILY);
    const { process_id } = await value('exec.run_background', { command: `echo ready; ${family}` });
    const pids = await pidsIn(text);
    expect(await call('exec.read_output', { process_id, clear: true })).toBe('Running\nstdout:\nready');
    expect(await call('exec.read_output', { process_id })).toBe('Running');
    expect(await call('exec.list_processes')).toMatch(/^proc_1 \(pid \d+\) Running: echo ready/);
    expect(await (await workspace({}, { cwd: dir })).call('exec.list_processes')).toBe('No background processes.');
    await call('exec.kill', { process_id });
    expect(await running(pids)).toEqual([false, false, false]);
    expect(await call('exec.kill', { process_id })).toMatch(/already finished/);
    expect(await refusal('exec.read_output', { process_id: 'x' })).toMatch(/no process "x"/);
  });

  it.each([
    ['disconnects', 'await sdk.disconnect();'],
    ['just ends', ''],
    ['calls process.exit', 'process.exit();'],
  ])('do not outlive a program that %s', async (_how, ending) => {
    const body = `console.log((await sdk.callTool('exec.run_background', { command: 'sleep 100' })).content); ${ending}`;
    const { pid } = JSON.parse(await runProgram(await folder(), body));
    await eventually(async () => expect(await isRunning(pid)).toBe(false));
  });
});
