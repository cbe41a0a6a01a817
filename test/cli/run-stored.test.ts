import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from '@jest/globals';
import Sqlite from 'better-sqlite3';
import { CLI, launch, toolpack } from '../support/command.js';
import { afterTest, folder, writeFiles } from '../support/runtime.js';
import { CHAT, doing, MODEL, saying } from './chat-support.js';

const RUN = ['run', '--plugin', './model.ts'];
const STORE = '.toolpack/chat/conversations.db';
const place = async () => ({ cwd: await folder({ 'model.ts': MODEL }), env: { HOME: await folder() } });

it('shares its conversations with the chat, unless told not to', async () => {
  const options = await place();
  await toolpack([...RUN, '--no-store', 'unheard'], options);
  expect(existsSync(join(options.env.HOME, STORE))).toBe(false);

  const command = 'echo one; sleep 0.6; echo two; exit 3';
  const first = await toolpack([...RUN, '--yes', '--continue', doing('exec.run_shell', { command })], options);
  expect(first.stderr).toMatch(/no conversation yet.*\n {2}│ one\n.*✗ exec.run_shell \(exit code 3, \d+ ms\)/s);
  expect([first.code, first.stderr.includes('✓')]).toEqual([0, false]);

  const { child, waitFor, done } = await launch(
    process.execPath,
    [CLI, ...RUN, '--continue', '--json', saying('Half', { until: 'never' })],
    options,
  );
  await waitFor('text_delta');
  child.kill('SIGINT');
  expect((await done).code).toBe(130);

  await toolpack([...CHAT, '--continue'], { ...options, input: 'typed' });
  expect((await toolpack([...RUN, '--continue', 'last'], options)).stdout).toMatch(/exit 3.*Half.*"typed","last"]/);
  const store = new Sqlite(join(options.env.HOME, STORE), { readonly: true });
  afterTest(() => store.close());
  const stored = (field) => store.prepare('SELECT body ->> ? FROM records').pluck().all(field).filter(Boolean);
  expect(stored('status')).toEqual(['completed', 'interrupted', 'completed', 'completed']);
  expect(stored('exitCode')).toEqual([3]);
});

it('does its task where no store can be made, and says that a call was denied', async () => {
  const options = await place();
  await writeFiles(options.env.HOME, { '.toolpack/chat': 'a file in the way' });
  const write = doing('fs.write_file', { path: 'a', content: '' });
  const { code, stdout, stderr } = await toolpack([...RUN, '--continue', write], options);
  expect([code, stdout]).toEqual([0, expect.stringMatching(/^Result/)]);
  expect(stderr).toMatch(/^This run is not stored, and starts anew: .*✗ fs.write_file \(denied\)/s);
});

it('goes on when the store stops taking records', async () => {
  const options = await place();
  const args = [
    CLI,
    ...RUN,
    '--json',
    JSON.stringify({ say: ['Half', { until: 'go' }], calls: [['fs.exists', { path: 'go' }]] }),
  ];
  const { waitFor, done } = await launch(process.execPath, args, options);
  await waitFor('text_delta');
  new Sqlite(join(options.env.HOME, STORE))
    .exec("CREATE TRIGGER full BEFORE INSERT ON records BEGIN SELECT raise(ABORT, 'disk full'); END")
    .close();
  await writeFiles(options.cwd, { go: '' });
  const { code, stdout, stderr } = await done;
  expect([code, JSON.parse(stdout.trimEnd().split('\n').at(-1)).status]).toEqual([0, 'completed']);
  expect(stderr).toMatch(/^The rest of this run is not stored: .*disk full/);
});
