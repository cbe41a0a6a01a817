import { expect, it } from '@jest/globals';
import { client, newAgent } from '../agents/support.js';
import { CLI, launch, modelFile } from '../support/command.js';
import { calling, eventually, folder } from '../support/runtime.js';

const CARELESS = `import { readFile } from 'node:fs/promises';
export default {
  manifest: { name: 'careless', version: '1.0.0', apiVersion: 1 },
  setup(ctx) {
    Promise.reject('In the set-up');
    ctx.tap('runEnd', () => void setTimeout(() => { throw new Error('In a timer'); }));
    ctx.add('tools', { name: 'forget', description: '', effects: [], parameters: { type: 'object' }, execute: () => void readFile('none.txt') });
  },
};`;

it('logs a stray error with the name of its plugin, and serves on', async () => {
  const cwd = await folder({ 'careless.ts': CARELESS, 'model.ts': modelFile([calling('forget'), 'One', 'Two']) });
  const args = [CLI, 'serve', '--no-auth', '--port', '0', '-p', './model.ts', '-p', './careless.ts'];
  const { output, waitFor, child } = await launch(process.execPath, args, { cwd });
  await waitFor('Listening');
  const agentx = await client({ serverUrl: /ws:\S+/.exec(output.stdout)[0] });
  const { agentId } = await newAgent(agentx);
  await agentx.sessions.send(agentId, 'Go');
  await eventually(() => {
    expect(output.stderr).toMatch(`"careless" left a rejection unhandled: 'In the set-up'`);
    expect(output.stderr).toMatch(/"careless" left a rejection unhandled: .*ENOENT/);
    expect(output.stderr).toMatch(/"careless" left an exception unhandled: Error: In a timer\n.*careless.ts:6/);
  });
  await agentx.sessions.send(agentId, 'Again');
  expect(child.exitCode).toBe(null);
});

it('installs no handler in the library', async () => {
  const script = `import { Toolpack } from 'toolpack-runtime';
    await Toolpack.init({ tools: true, cwd: process.env.HOME });
    console.log(process.listenerCount('uncaughtException') + process.listenerCount('unhandledRejection'));`;
  expect((await (await launch(process.execPath, ['--input-type=module', '-e', script])).done).stdout).toBe('0\n');
});
