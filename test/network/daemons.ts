import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { afterTest } from '../support/runtime.js';

export async function freePort() {
  const probe = createServer();
  await once(probe.listen(0, '127.0.0.1'), 'listening');
  const { port } = probe.address();
  await once(probe.close(), 'close');
  return port;
}

/** Starts a server program, which is ended after the test. */
export function daemon(command, args, cwd) {
  const child = spawn(command, args, { cwd, stdio: 'ignore' });
  const closed = once(child, 'close');
  afterTest(() => {
    child.kill('SIGKILL');
    return closed;
  });
}
