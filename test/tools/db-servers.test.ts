import { execFile } from 'node:child_process';
import { userInfo } from 'node:os';
import { promisify } from 'node:util';
import { beforeAll, expect, it } from '@jest/globals';
import { behindPgBouncer, newDatabase } from '../agents/postgres.js';
import { daemon, freePort } from '../network/daemons.js';
import { describeWith, jsonOf, succeeding } from '../network/services.js';
import { eventually, folder, forAllTests, start } from '../support/runtime.js';

const connect = (main, database) => start({ plugins: ['db-tools'], database: { connections: { main }, ...database } });

describeWith('TOOLPACK_TEST_MARIADBD')('a named connection to MariaDB with TLS', () => {
  let [cwd, port] = ['', 0];

  /** "encrypted", "clear" or the error. */
  async function logIn(query, user = 'anyone') {
    const sdk = await connect(`mysql://${user}:secret-word@localhost:${port}/?${query.replaceAll('DIR', cwd)}`);
    const { content, isError } = await sdk.callTool('db.query', { db: 'main', sql: "SHOW STATUS LIKE 'Ssl_cipher'" });
    return isError ? content : jsonOf(content)[0].Value ? 'encrypted' : 'clear';
  }

  /** The certificate signs itself, and so is its own authority. */
  async function startMariaDb(name) {
    port = await freePort();
    cwd = await folder({
      'init.sql': `CREATE USER anyone@'127.0.0.1' IDENTIFIED BY 'secret-word';
CREATE USER certified@'127.0.0.1' IDENTIFIED BY 'secret-word' REQUIRE X509;`,
    });
    const run = (command, args) => promisify(execFile)(command, args, { cwd });
    for (const file of ['own', 'other']) {
      const request = `req -x509 -newkey rsa:2048 -nodes -keyout ${file}.key -out ${file}.pem -subj /CN=${name}/O=${file}`;
      await run('openssl', request.split(' '));
    }
    const shared = [
      '--no-defaults',
      `--datadir=${cwd}/data`,
      `--user=${userInfo().username}`,
      '--innodb-log-file-size=16M',
    ];
    await run('mariadb-install-db', [...shared, '--skip-test-db']);
    const files = ['socket=socket', 'init-file=init.sql', 'ssl-ca=own.pem', 'ssl-cert=own.pem', 'ssl-key=own.key'];
    const network = ['--bind-address=127.0.0.1', `--port=${port}`, '--skip-name-resolve'];
    const args = [...shared, ...network, ...files.map((file) => `--${file.replace('=', `=${cwd}/`)}`)];
    daemon(process.env.TOOLPACK_TEST_MARIADBD, args, cwd);
    await eventually(async () => expect(await logIn('')).toBe('clear'));
  }
  beforeAll(() => forAllTests(() => startMariaDb('localhost')), 120_000);

  it.each([
    ['ssl-mode=REQUIRED', /^encrypted/],
    ['sslmode=require', /^encrypted/],
    ['sslMode=required&ssl=false', /^encrypted/],
    ['SSL_MODE=REQUIRED&charset=utf8mb4', /^encrypted/],
    ['tls=skip-verify', /^encrypted/],
    ['ssl={"rejectUnauthorized":false}', /^encrypted/],
    ['ssl-mode=VERIFY_CA&ssl-ca=DIR/own.pem', /^encrypted/],
    ['ssl-mode=VERIFY_IDENTITY&ssl-ca=DIR/own.pem', /^encrypted/],
    ['ssl_ca=DIR/own.pem', /^encrypted/],
    ['ssl-mode=REQUIRED&ssl-ca=DIR/other.pem', /self.signed/],
    ['ssl-mode=VERIFY_CA', /self.signed/],
    ['ssl-mode=VERIFY_IDENTITY', /self.signed/],
    ['ssl-mode=REQIURED', /self.signed/],
    ['ssl=true', /self.signed/],
    ['ssl=Amazon RDS', /self.signed/],
    ['useSSL=true', /self.signed/],
    ['sslaccept=strict', /self.signed/],
    ['ssl-ca=DIR/missing.pem', /missing\.pem/],
    ['ssl-mode=DISABLED&ssl-ca=DIR/own.pem', /^clear/],
    ['ssl-mode=PREFERRED', /^clear/],
    ['useSSL=false', /^clear/],
    ['ssl-mode=', /^clear/],
  ])('with %s gives %s', async (query, outcome) => expect(await logIn(query)).toMatch(outcome));

  it('shows a certificate of its own', async () => {
    expect(await logIn('ssl-mode=REQUIRED', 'certified')).toMatch(/Access denied/);
    expect(await logIn('ssl-mode=REQUIRED&ssl-cert=DIR/own.pem&ssl-key=DIR/own.key', 'certified')).toBe('encrypted');
  });

  it('checks the name on the certificate for VERIFY_IDENTITY only', async () => {
    await startMariaDb('elsewhere.test');
    expect(await logIn('ssl-mode=VERIFY_CA&ssl-ca=DIR/own.pem')).toBe('encrypted');
    expect(await logIn('ssl-mode=VERIFY_IDENTITY&ssl-ca=DIR/own.pem')).toMatch(/does not match/);
  }, 120_000);
});

for (const variable of ['TOOLPACK_TEST_MYSQL_URL', 'TOOLPACK_TEST_POSTGRES_URL']) {
  describeWith(variable)(`the server of ${variable}, which has no TLS,`, () => {
    it.each(['ssl-mode=REQUIRED', 'sslmode=verify-full', 'sslMode=require', 'ssl=true', 'requireSSL=true'])(
      'is not logged in to with %s',
      async (query) => {
        const sdk = await connect(`${process.env[variable]}?${query}`);
        expect((await sdk.callTool('db.tables', { db: 'main' })).content).toMatch(/does not support (SSL|secure)/);
      },
    );
  });
}

describeWith('TOOLPACK_TEST_PGBOUNCER')('PostgreSQL behind PgBouncer', () => {
  it('takes queries with arrays, and has a slow one cancelled', async () => {
    const sdk = await connect(await behindPgBouncer(await newDatabase()), { timeoutMs: 2000 });
    const call = { db: 'main', sql: 'SELECT cardinality(?::int[]) AS n', params: [[4, 5]] };
    expect(jsonOf(await succeeding(sdk, 'db.query', call))).toEqual([{ n: 2 }]);
    expect((await sdk.callTool('db.query', { db: 'main', sql: 'SELECT pg_sleep(600)' })).content).toMatch(
      /was cancelled/,
    );
  });
});
