import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { chmod } from 'node:fs/promises';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { promisify } from 'node:util';
import pg from 'pg';
import { afterTest, folder } from '../support/runtime.js';

export async function sql(url, text) {
  const client = new pg.Client(url);
  await client.connect();
  return client.query(text).finally(() => client.end());
}

/** The URL of an empty database, dropped after the test. */
export async function newDatabase() {
  const server = process.env.TOOLPACK_TEST_POSTGRES_URL;
  const name = `test_${randomUUID().replaceAll('-', '')}`;
  await sql(server, `CREATE DATABASE ${name}`);
  afterTest(() => sql(server, `DROP DATABASE ${name} WITH (FORCE)`));
  return Object.assign(new URL(server), { pathname: name }).href;
}

/** A server of the test's own, which it may crash. */
export async function ownPostgres() {
  const cwd = await folder();
  await chmod(cwd, 0o777);
  const run = (program, ...args) => {
    const command = [join(process.env.TOOLPACK_TEST_POSTGRES_BIN, program), '-D', 'data', ...args];
    // PostgreSQL refuses to run as root.
    const [file, ...rest] = process.getuid() === 0 ? ['runuser', '-u', 'postgres', '--', ...command] : command;
    return promisify(execFile)(file, rest, { cwd });
  };
  const probe = createServer();
  await once(probe.listen(0, '127.0.0.1'), 'listening');
  const { port } = probe.address();
  await once(probe.close(), 'close');

  await run('initdb', '-U', 'toolpack', '-A', 'trust', '-E', 'UTF8', '--no-locale', '--no-sync');
  const start = () => run('pg_ctl', '-l', 'log', '-w', '-o', `-h 127.0.0.1 -p ${port} -k ${cwd}`, 'start');
  const crash = () => run('pg_ctl', '-m', 'immediate', 'stop');
  await start();
  afterTest(crash);
  return { url: `postgres://toolpack@127.0.0.1:${port}/postgres`, start, crash };
}
