import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { chmod } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import pg from 'pg';
import { daemon, freePort } from '../network/daemons.js';
import { afterTest, eventually, folder } from '../support/runtime.js';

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
  const port = await freePort();

  await run('initdb', '-U', 'toolpack', '-A', 'trust', '-E', 'UTF8', '--no-locale', '--no-sync');
  const start = () => run('pg_ctl', '-l', 'log', '-w', '-o', `-h 127.0.0.1 -p ${port} -k ${cwd}`, 'start');
  const crash = () => run('pg_ctl', '-m', 'immediate', 'stop');
  await start();
  afterTest(crash);
  return { url: `postgres://toolpack@127.0.0.1:${port}/postgres`, start, crash };
}

/** The URL of the same database behind a PgBouncer with its default settings. */
export async function behindPgBouncer(url) {
  const { hostname, port, username, password } = new URL(url);
  const own = await freePort();
  const cwd = await folder({
    users: `"${username}" "${password}"\n`,
    ini: `[databases]\n* = host=${hostname} port=${port}\n[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = ${own}
unix_socket_dir =\nauth_type = scram-sha-256\nauth_file = users\n`,
  });
  await chmod(cwd, 0o755);
  // It refuses to run as root.
  daemon(process.env.TOOLPACK_TEST_PGBOUNCER, [...(process.getuid() === 0 ? ['-u', 'postgres'] : []), 'ini'], cwd);
  const pooled = Object.assign(new URL(url), { port: own }).href;
  await eventually(() => sql(pooled, 'SELECT 1'));
  return pooled;
}
