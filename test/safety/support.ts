import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, realpath, rm } from 'node:fs/promises';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { describe } from '@jest/globals';
import { afterTest, start, writeFiles } from '../support/runtime.js';

export const onLinux = process.platform === 'linux' ? describe : describe.skip;

/** A scratch machine with `home/` and `project/`. Not in /tmp, which the sandbox hides whatever else it gets wrong. */
export async function machine(files = {}) {
  const root = await realpath(await mkdtemp('/var/tmp/toolpack-'));
  afterTest(() => rm(root, { recursive: true, force: true, maxRetries: 3 }));
  const identity = '[user]\nname = Test\nemail = test@example.com\n';
  await writeFiles(root, { 'home/.gitconfig': identity, 'project/a.txt': 'one\n', ...files });
  const [home, cwd] = [join(root, 'home'), join(root, 'project')];
  const env = { PATH: process.env.PATH, HOME: home };
  return { root, home, cwd, env, outside: (script) => String(execFileSync('sh', ['-ec', script], { cwd, env })) };
}

export async function sandboxed(place, sandbox = true, { env, security, ...options } = {}) {
  const settings = { tools: true, security: { sandbox, ...security }, ...options };
  const sdk = await start({ cwd: place.cwd, env: { ...place.env, ...env }, ...settings });
  const call = async (name, args) => (await sdk.callTool(name, args)).content;
  return { sdk, call, sh: (command) => call('exec.run_shell', { command }) };
}

/** Listens on a socket in the file system, and counts who connects. */
export async function socketAt(path) {
  const seen = { connections: 0 };
  const server = createServer((socket) => {
    seen.connections++;
    socket.end();
  });
  await once(server.listen(path), 'listening');
  afterTest(() => server.close());
  return seen;
}

export const isAlive = (marker) => String(execFileSync('ps', ['-eww', '-o', 'args'])).includes(marker);
