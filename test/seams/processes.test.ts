import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, it } from '@jest/globals';
import { fixture } from '../mcp/servers.js';
import { folder, plugin, start, tapping, tool } from '../support/runtime.js';

it('shows a tap every process that the built-ins start, with its run unless runs share it', async () => {
  const cwd = await folder({ 'a.txt': 'Hello', 'a.db': '' });
  execFileSync('git', ['init', '--quiet'], { cwd });
  const seen = [];
  const audit = tapping('processSpawn', ({ purpose }, run) => void seen.push(`${purpose} ${run.purpose}`));
  const sdk = await start({ cwd, tools: true, mcpServers: { fixture }, plugins: [audit] });
  expect(seen.splice(0)).toEqual(['mcp undefined']);

  for (const [name, args, purpose] of [
    ['exec.run', { command: 'true' }, 'shell request'],
    ['exec.run_shell', { command: 'true' }, 'shell request'],
    ['exec.run_background', { command: 'true' }, 'shell request'],
    ['git.status', {}, 'git request'],
    ['fs.search', { path: '.', query: 'Hello' }, 'search request'],
    ['fs.glob', { pattern: '*.txt' }, 'search request'],
    ['db.query', { db: 'a.db', sql: 'SELECT 1' }, 'database undefined'],
  ]) {
    expect(await sdk.callTool(name, args)).toMatchObject({ isError: false });
    expect([name, ...new Set(seen.splice(0))]).toEqual([name, purpose]);
  }
});

it('starts what a tap returns', async () => {
  const cwd = await folder({ 'inner/a': '' });
  const move = (launch) => ({ ...launch, cwd: join(cwd, 'inner'), env: { ...launch.env, WORD: 'changed' } });
  const sdk = await start({ cwd, tools: true, plugins: [tapping('processSpawn', move)] });
  expect((await sdk.callTool('exec.run_shell', { command: 'echo $WORD; ls' })).content).toMatch(/changed\na$/);
});

it('starts nothing when a tap throws, and tells the model why', async () => {
  const cwd = await folder();
  const refuse = tapping('processSpawn', () => Promise.reject(new Error('Not on a Friday')));
  const sdk = await start({ cwd, tools: true, plugins: [refuse] });
  expect(await sdk.callTool('exec.run', { command: 'touch a' })).toMatchObject({
    isError: true,
    content: expect.stringContaining('Not on a Friday'),
  });
  expect(existsSync(join(cwd, 'a'))).toBe(false);
});

it('gives a plugin the same service, which passes arguments as they are and inherits no variable', async () => {
  const runner = plugin(
    'runner',
    (ctx) => {
      const execute = async ({ command, args }, { run, workspaceRoot: cwd }) => {
        const launch = { command, args, cwd, env: { ONLY: 'this' }, purpose: 'own' };
        return text((await ctx.use('processes').spawn(launch, { run })).stdout);
      };
      ctx.add('tools', tool('run', execute));
    },
    { requires: { processes: '*' } },
  );
  const sdk = await start({ plugins: [runner] });
  const run = (command, ...args) => sdk.callTool('run', { command, args });
  expect((await run('/usr/bin/env', 'A=$(id); *')).content.trim()).toBe('ONLY=this\nA=$(id); *');
  expect(await run('/no/such/program')).toMatchObject({ isError: true, content: expect.stringContaining('ENOENT') });
});
