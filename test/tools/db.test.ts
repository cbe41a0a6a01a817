import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { link, readdir, readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, it } from '@jest/globals';
import { isRunning } from '../mcp/servers.js';
import { describeWith, failing, jsonOf, succeeding } from '../network/services.js';
import { launch, ROOT } from '../support/command.js';
import { afterTest, eventually, failureOf, folder, start, tapping, tool } from '../support/runtime.js';

const counting = 'WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)';
const ENGINES = {
  SQLite: {
    blob: 'BLOB',
    endless: `${counting} SELECT i FROM n`,
    slowInsert: `${counting} INSERT INTO people (name) SELECT 'slow' FROM n WHERE i = 1 OR i < 0`,
    disguised: ["WITH x AS (SELECT 1) /* ' */ DELETE FROM people /* ' */"],
    evasions: ['WITH x AS (SELECT 1) DELETE FROM people', 'DELETE FROM people RETURNING id', 'PRAGMA user_version = 1'],
  },
  PostgreSQL: {
    variable: 'TOOLPACK_TEST_POSTGRES_URL',
    blob: 'BYTEA',
    endless: `${counting} SELECT i FROM n`,
    slowInsert: "INSERT INTO people (id, name) SELECT 9, 'slow' FROM pg_sleep(600)",
    running:
      "SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND state = 'active' AND query LIKE 'INSERT%'",
    session: 'SELECT pg_backend_pid() AS id',
    kill: (id) => `SELECT pg_terminate_backend(${id}, 5000)`,
    disguised: ['SELECT tidy()', "CREATE FUNCTION tidy() RETURNS void LANGUAGE sql AS 'DELETE FROM people'"],
    evasions: [
      'WITH x AS (DELETE FROM people RETURNING id) SELECT * FROM x',
      'DO $$ BEGIN COMMIT; DELETE FROM people; END $$',
      'DO $$ BEGIN SET TRANSACTION READ WRITE; DELETE FROM people; END $$',
    ],
  },
  MariaDB: {
    variable: 'TOOLPACK_TEST_MYSQL_URL',
    blob: 'BLOB',
    endless: 'SELECT seq AS i FROM seq_1_to_9000000000000',
    slowInsert: "INSERT INTO people (id, name) SELECT 9, 'slow' FROM DUAL WHERE SLEEP(600) < 2",
    running: "SELECT id FROM information_schema.processlist WHERE db = DATABASE() AND info LIKE 'INSERT%'",
    session: 'SELECT CONNECTION_ID() AS id',
    kill: (id) => `KILL ${id}`,
    disguised: [
      'SELECT tidy()',
      'CREATE FUNCTION tidy() RETURNS INT DETERMINISTIC BEGIN DELETE FROM people; RETURN 1; END',
    ],
    evasions: [
      'BEGIN NOT ATOMIC COMMIT; START TRANSACTION READ WRITE; DELETE FROM people; COMMIT; END',
      'SET STATEMENT tx_read_only = 0 FOR DROP TABLE people',
      'SET STATEMENT tx_read_only = 0 FOR DELETE FROM people',
    ],
  },
};

/** The db tools on one database. `db` may be overridden in any call. */
async function client(db, options = {}) {
  const sdk = await start({ plugins: ['db-tools'], ...options });
  const call = async (name, args = {}) => jsonOf(await succeeding(sdk, `db.${name}`, { db, ...args }));
  const fail = (name, args = {}) => failing(sdk, `db.${name}`, { db, ...args });
  return { sdk, call, fail, query: (sql, params = []) => call('query', { sql, params }) };
}

/** A new database with two people in it, named "main". */
async function database({ variable }, settings = {}) {
  const cwd = await folder();
  let url = 'data.db';
  if (variable) {
    const name = `toolpack_${randomUUID().replaceAll('-', '')}`;
    const admin = await client('admin', { database: { connections: { admin: process.env[variable] } } });
    await admin.query(`CREATE DATABASE ${name}`);
    afterTest(() => admin.query(`DROP DATABASE ${name}`));
    url = Object.assign(new URL(process.env[variable]), { pathname: name }).href;
  }
  const connect = (more, options) =>
    client('main', { cwd, database: { connections: { main: url }, ...more }, ...options });
  const main = await connect(settings);
  await main.query("CREATE TABLE people (id INTEGER PRIMARY KEY, name VARCHAR(50) NOT NULL DEFAULT 'x', age INTEGER)");
  await main.query("INSERT INTO people VALUES (1, 'Ada', 36), (2, 'Bo', NULL)");
  return { ...main, url, cwd, connect };
}

/** A program of its own that runs one statement. */
function program(url, sql, cwd) {
  const source = `import { Toolpack } from '${ROOT}/dist/index.js';
    const [main, sql] = process.argv.slice(1);
    const sdk = await Toolpack.init({ plugins: ['db-tools'], database: { connections: { main } } });
    console.log((await sdk.callTool('db.query', { db: 'main', sql })).content);`;
  return launch(process.execPath, ['--input-type=module', '-e', source, url, sql], { cwd });
}

for (const [name, engine] of Object.entries(ENGINES)) {
  (engine.variable ? describeWith(engine.variable) : describe)(`the db tools on ${name}`, () => {
    it('are asked about only where a statement writes', async () => {
      const { connect, query } = await database(engine);
      const asked = [];
      const approve = (request) => void asked.push(request.arguments.sql);
      const careful = await connect({}, { policy: { effects: { write: 'ask' } }, approve });
      for (const sql of [
        "-- Who?\nselect name FROM people WHERE name <> 'update'",
        'WITH x AS (SELECT * FROM people) SELECT name FROM x',
        'EXPLAIN SELECT * FROM people',
      ])
        expect(await careful.query(sql)).not.toEqual([]);
      const writes = [
        ...engine.evasions,
        'UPDATE people SET age = 1',
        'SELECT * INTO copy FROM people',
        'SELECT 1 /*!50000INTO @a*/',
        'SELECT pg_sleep/* a */(0)',
      ];
      for (const sql of writes) expect(await careful.fail('query', { sql })).toMatch('was denied');
      expect(asked).toEqual(writes);
      expect(await query('SELECT age FROM people WHERE id = 1')).toEqual([{ age: 36 }]);
    });

    it('say how many rows a change would meet, and change none to find out', async () => {
      const { connect, query, url } = await database(engine);
      const previews = [];
      const approve = ({ preview }) => void previews.push(preview);
      const { fail } = await connect({}, { policy: { effects: { write: 'ask' } }, approve });
      const [one, two] = ['1 row would change.', '2 rows would change.'];
      const cases = [
        [two, 'query', { sql: "UPDATE people SET name = ' WHERE id = 1';" }],
        [
          one,
          'query',
          { sql: 'update people set age = (SELECT ? WHERE 1 = 1) where name = ? -- ?', params: [1, 'Bo'] },
        ],
        [one, 'query', { sql: 'DELETE FROM people WHERE id IN (SELECT MIN(id) FROM people) RETURNING id' }],
        [one, 'update', { table: 'people', data: { age: 1 }, where: 'age IS NULL' }],
        [two, 'delete', { table: 'people', where: '1 = 1' }],
        [undefined, 'query', { sql: 'DELETE FROM people LIMIT 1' }],
        [undefined, 'query', { sql: 'UPDATE people SET age = 1 FROM people AS other' }],
        // Each hides its WHERE from one engine or another, which then changes every row.
        [undefined, 'query', { sql: 'UPDATE people SET age = 1 /* WHERE id = 1' }],
        [undefined, 'query', { sql: 'UPDATE people SET age = 1 /* /* */ WHERE id = 1 -- */' }],
        [undefined, 'query', { sql: 'UPDATE people SET age = 1 -- all\rWHERE id = 1' }],
        [two, 'query', { sql: 'UPDATE people SET age = 1 -- all\u2028WHERE id = 1' }],
        [one, 'query', { sql: '/* write */ UPDATE people SET age = 1 -- Ada\r\nWHERE id = 1' }],
        [undefined, 'query', { sql: 'CREATE EVENT e ON SCHEDULE EVERY 1 DAY DO DELETE FROM people WHERE id > 2' }],
        [undefined, 'query', { sql: 'EXPLAIN DELETE FROM people' }],
        [undefined, 'query', { sql: 'DELETE HISTORY FROM people' }],
        [undefined, 'delete', { table: 'missing', where: '1 = 1' }],
        [engine.variable ? undefined : two, 'delete', { db: url, table: 'people', where: '1 = 1' }],
      ];
      for (const [, name, args] of cases) await fail(name, args);
      expect(previews).toEqual(cases.map(([preview]) => preview));
      expect(await query('SELECT age FROM people ORDER BY id')).toEqual([{ age: 36 }, { age: null }]);
    });

    it('hold a write that looks like a read until it is approved as a write', async () => {
      const { connect, query } = await database(engine);
      const [sql, ...preparations] = engine.disguised;
      for (const preparation of preparations) await query(preparation);
      const answers = [false, true];
      const careful = await connect({}, { policy: { effects: { write: 'ask' } }, approve: () => answers.shift() });
      expect(await careful.fail('query', { sql })).toMatch('would change the database, and was not run');
      expect(await query('SELECT id FROM people')).toHaveLength(2);
      await careful.query(sql);
      expect([answers, await query('SELECT id FROM people')]).toEqual([[], []]);
      // Where writes are allowed, it simply runs.
      await query(sql);
    });

    it('insert, update, count and delete rows, with every value bound', async () => {
      const { call, query } = await database(engine);
      const hostile = "O'Neil\\'); DROP TABLE people; -- ? $1 😀";
      expect(await call('insert', { table: 'people', data: { id: 3, name: hostile } })).toMatchObject({ changes: 1 });
      expect(await query("SELECT id, '?' AS mark FROM people WHERE name = ? LIMIT ?", [hostile, 5])).toEqual([
        { id: 3, mark: '?' },
      ]);
      expect(
        await call('update', { table: 'people', data: { age: 7 }, where: "age IS NULL AND name <> '?' -- young" }),
      ).toEqual({ changes: 2 });
      expect(await call('count', { table: 'people', where: 'WHERE age = 7' })).toEqual({ count: 2 });
      expect(await call('delete', { table: 'people', where: 'id > 1;' })).toEqual({ changes: 2 });
      expect(await query('SELECT * FROM people')).toEqual([{ id: 1, name: 'Ada', age: 36 }]);
      expect(await query('SELECT * FROM people WHERE id = 0')).toEqual([]);
    });

    it('quote the names of tables and columns', async () => {
      const { call, query, fail } = await database(engine);
      const [table, column] = ['Odd "v1.2` table', 'select "a`?'];
      const quote = (text) =>
        name === 'MariaDB' ? `\`${text.replaceAll('`', '``')}\`` : `"${text.replaceAll('"', '""')}"`;
      await query(`CREATE TABLE ${quote(table)} (${quote(column)} VARCHAR(9))`);
      await call('insert', { table, data: { [column]: 1 } });
      await call('insert', { table, data: {} });
      await call('update', { table, data: { [column]: 2 }, where: `${quote(column)} = '1'` });
      expect(await query(`SELECT * FROM ${quote(table)} WHERE ${quote(column)} IS NOT NULL`)).toEqual([
        { [column]: '2' },
      ]);
      expect((await call('tables')).sort()).toEqual([table, 'people']);
      await fail('count', { table: 'people; DROP TABLE people' });
      await fail('delete', { table: 'people', where: ' ' });
      expect(await call('count', { table: 'people' })).toEqual({ count: 2 });
    });

    it('describe columns, keys and indexes', async () => {
      const { call, query, fail } = await database(engine);
      await query(
        'CREATE TABLE pets (id INTEGER PRIMARY KEY, owner INTEGER, FOREIGN KEY (owner) REFERENCES people (id))',
      );
      await query('CREATE UNIQUE INDEX by_name ON people (name)');
      const [people] = await call('schema', { table: 'people' });
      expect(people.columns).toEqual([
        { name: 'id', type: expect.stringMatching(/^int/i), nullable: false, primaryKey: true },
        { name: 'name', type: expect.stringContaining('(50)'), nullable: false, default: expect.stringContaining('x') },
        { name: 'age', type: expect.stringMatching(/^int/i), nullable: true },
      ]);
      expect(people.indexes).toContainEqual(expect.stringMatching(/UNIQUE.*by_name.*\(name\)/));
      expect(await call('schema')).toMatchObject([
        { table: 'people' },
        { table: 'pets', columns: [{}, { references: 'people.id' }] },
      ]);
      expect(await fail('schema', { table: 'peple' })).toContain('Did you mean "people"?');
    });

    it('give every value back exactly', async () => {
      const { call, query, fail } = await database(engine);
      const decimal = name === 'SQLite' ? 'TEXT' : 'DECIMAL(30, 10)';
      const moment = name === 'MariaDB' ? 'DATETIME(6)' : 'TIMESTAMP';
      await query(
        `CREATE TABLE v (big BIGINT, small BIGINT, price ${decimal}, ratio DOUBLE PRECISION, day DATE, at ${moment}, bytes ${engine.blob}, doc TEXT)`,
      );
      const row = {
        big: '-9223372036854775807',
        small: 9007199254740991,
        price: '12345678901234567890.0123456789',
        ratio: 0.1 + 0.2,
        day: '2024-02-29',
        at: '2024-03-31 02:30:00.123456',
        bytes: { $base64: 'AP+AJw==' },
      };
      await call('insert', { table: 'v', data: { ...row, doc: { tags: ['a'] } } });
      const expected = [{ ...row, doc: '{"tags":["a"]}' }];
      expect(await query('SELECT * FROM v')).toEqual(expected);
      expect(await query('SELECT * FROM v WHERE big = ?', [row.big])).toEqual(expected);
      expect(await query('SELECT a.id, b.id FROM people a, people b WHERE a.id < b.id')).toEqual([
        { id: 1, 'id:2': 2 },
      ]);
      expect(await fail('insert', { table: 'v', data: { big: 2 ** 60 } })).toContain('as a string');
      expect(await fail('insert', { table: 'v', data: { bytes: { $base64: 'Hi there!' } } })).toContain('not base64');
      await call('insert', { table: 'v', data: { doc: 1e15 } });
      expect(await query('SELECT doc FROM v WHERE big IS NULL')).toEqual([{ doc: '1000000000000000' }]);
    });

    it('stop an endless result at the row limit, and a wide one at the size limit', async () => {
      const { sdk, query } = await database(engine, { maxRows: 3 });
      const capped = await succeeding(sdk, 'db.query', { db: 'main', sql: engine.endless });
      expect(jsonOf(capped)).toEqual([{ i: 1 }, { i: 2 }, { i: 3 }]);
      expect(capped).toContain('more rows');
      expect(await succeeding(sdk, 'db.query', { db: 'main', sql: `${engine.endless} LIMIT 3` })).not.toContain('Cut');
      expect(await query(`${engine.endless} LIMIT 8000000000000`)).toHaveLength(3);
      const [{ id, wide }] = await query('SELECT id, ? AS wide FROM people ORDER BY id', ['w'.repeat(50_000)]);
      expect([id, wide.slice(-29)]).toEqual([1, 'ww[cut from 50000 characters]']);
    });

    it('commit all of a change whose returned rows are cut', async () => {
      const { call, query } = await database(engine, { maxRows: 1 });
      expect(await query('INSERT INTO people (id) VALUES (3), (4), (5), (6) RETURNING id')).toEqual([{ id: 3 }]);
      expect(await call('count', { table: 'people' })).toEqual({ count: 6 });
    });

    it('take one statement a call, and refuse a transaction that could not last', async () => {
      const { call, fail } = await database(engine);
      await fail('query', { sql: 'SELECT 1; DELETE FROM people' });
      await fail('count', { table: 'people', where: '1 = 1); DELETE FROM people WHERE (1 = 1' });
      expect(await fail('query', { sql: '/* first */ BEGIN' })).toContain('cannot span calls');
      expect(await call('count', { table: 'people' })).toEqual({ count: 2 });
    });

    it('leave read-only to the engine', async () => {
      const { call, connect } = await database(engine);
      const locked = await connect({ readOnly: true });
      expect(await locked.fail('delete', { table: 'people', where: '1 = 1' })).toContain('database.readOnly');
      await locked.sdk.callTool('db.query', {
        db: 'main',
        sql: 'SET SESSION CHARACTERISTICS AS TRANSACTION READ WRITE',
      });
      for (const sql of [
        'COMMIT; DELETE FROM people',
        'DROP TABLE people',
        'CREATE TABLE t (a INT)',
        ...engine.evasions,
      ]) {
        await locked.fail('query', { sql });
      }
      expect(await locked.query('SELECT name FROM people ORDER BY id')).toEqual([{ name: 'Ada' }, { name: 'Bo' }]);
      expect(await call('tables')).toEqual(['people']);
    });

    it.each(['the time limit', 'abort'])('really cancel a statement at %s, while other calls go on', async (cause) => {
      const { call, query, connect, cwd } = await database(engine);
      const slow = await connect({ timeoutMs: cause === 'abort' ? 600_000 : 2000 });
      const stop = new AbortController();
      const running = slow.sdk.callTool('db.query', { db: 'main', sql: engine.slowInsert }, { signal: stop.signal });
      if (cause === 'abort') {
        await eventually(async () => {
          if (engine.running) expect(await query(engine.running)).toHaveLength(1);
          else expect(await readdir(cwd)).toContain('data.db-journal');
        });
        expect(await slow.call('count', { table: 'people' })).toEqual({ count: 2 });
        stop.abort();
        expect((await failureOf(running)).code).toBe('ABORTED');
        await slow.sdk.disconnect();
      } else {
        expect(await running).toEqual({ isError: true, content: expect.stringContaining('database.timeoutMs') });
      }
      if (engine.running) await eventually(async () => expect(await query(engine.running)).toEqual([]));
      await call('insert', { table: 'people', data: { id: 9 } });
      expect(await call('count', { table: 'people' })).toEqual({ count: 3 });
    });

    it('serve many calls at once', async () => {
      const { call } = await database(engine);
      await Promise.all(
        Array.from({ length: 20 }, (_, at) => call('insert', { table: 'people', data: { id: at + 3 } })),
      );
      expect(await call('count', { table: 'people' })).toEqual({ count: 22 });
    });

    it('let a program end that never disconnects', async () => {
      const { url, cwd } = await database(engine);
      expect(await (await program(url, 'SELECT 1 AS one', cwd)).done).toEqual({
        code: 0,
        stdout: '[{"one":1}]\n',
        stderr: '',
      });
    });

    if (!engine.variable) return;

    it('reuse a connection without its leftovers, and replace one that the server has dropped', async () => {
      const { query, fail, connect } = await database(engine);
      const [session] = await query(engine.session);
      await query('CREATE TEMPORARY TABLE scratch (a INT)');
      await fail('query', { sql: 'SELECT * FROM scratch' });
      expect(await query(engine.session)).toEqual([session]);
      await (await connect()).query(engine.kill(session.id));
      await eventually(async () => expect(await query(engine.session)).not.toEqual([session]));
    });

    it("hold a model's URL to the address policy", async () => {
      const { url } = await database(engine);
      expect(await (await client(url)).fail('tables')).toContain('security.allowedHosts');
      const security = { allowedHosts: [new URL(url).host] };
      const allowed = await client(url, { security });
      expect(await allowed.call('tables')).toEqual(['people']);
      expect(await allowed.fail('tables', { db: `${url}?host=${new URL(url).hostname}` })).toContain('option "host"');
      const wrong = Object.assign(new URL(url), { password: 'wrong-password' }).href;
      expect(await allowed.fail('tables', { db: wrong })).toMatch(/authentication failed|Access denied/);
      const offline = await client(url, { security: { ...security, allowNetwork: false } });
      expect(await offline.fail('tables')).toContain('security.allowNetwork');
    });
  });
}

describeWith('TOOLPACK_TEST_POSTGRES_URL')('the db tools on what only PostgreSQL has', () => {
  it('bind arrays as arrays or JSON, and keep exact text for rich types', async () => {
    const { call, query } = await database(ENGINES.PostgreSQL);
    await query('CREATE SCHEMA shop');
    await query('CREATE TABLE shop.items (tags TEXT[], doc JSONB, ok BOOLEAN)');
    await call('insert', { table: 'shop.items', data: { tags: ['a"b', null], doc: [1, { a: 2 }], ok: true } });
    expect(
      await query('SELECT *, $1::jsonb ? $2 AS has FROM shop.items WHERE 1 = ANY($3)', [{ k: 1 }, 'k', [1, 2]]),
    ).toEqual([{ tags: '{"a\\"b",NULL}', doc: '[1, {"a": 2}]', ok: true, has: true }]);
    expect(await query(`SELECT 'NaN'::float8 AS a, '9007199254740993'::jsonb AS b, '-0'::float8 AS c`)).toEqual([
      { a: 'NaN', b: '9007199254740993', c: '-0' },
    ]);
    expect(await call('tables')).toEqual(['people', 'shop.items']);
  });

  it('report a change that outlasts its cancellation as done', async () => {
    const { call, query } = await database(ENGINES.PostgreSQL, { timeoutMs: 1500 });
    const deaf = 'BEGIN PERFORM pg_sleep(600); EXCEPTION WHEN query_canceled THEN DELETE FROM people; END';
    expect(await query(`DO $$ ${deaf} $$`)).toEqual({ changes: 0 });
    expect(await call('count', { table: 'people' })).toEqual({ count: 0 });
  });

  it('report a failure at commit, and survive COPY', async () => {
    const { call, query, fail } = await database(ENGINES.PostgreSQL);
    await query('CREATE TABLE pets (owner INT REFERENCES people DEFERRABLE INITIALLY DEFERRED)');
    expect(await fail('insert', { table: 'pets', data: { owner: 99 } })).toContain('Key (owner)=(99)');
    expect(await fail('query', { sql: 'COPY people FROM STDIN' })).toContain('Use INSERT');
    expect(await query('COPY people (name) TO STDOUT')).toEqual([{ line: 'Ada\n' }, { line: 'Bo\n' }]);
    expect(await call('count', { table: 'pets' })).toEqual({ count: 0 });
  });
});

describeWith('TOOLPACK_TEST_MYSQL_URL')('the db tools on what only MariaDB has', () => {
  it('read BIT, FLOAT, JSON and unsigned columns, and forget USE', async () => {
    const { call, query } = await database(ENGINES.MariaDB);
    await query('CREATE TABLE t (id SERIAL, flags BIT(9), share FLOAT, doc JSON)');
    const data = { id: '9007199254740993', flags: 257, share: 1234.5677, doc: '[9007199254740993]' };
    expect(await call('insert', { table: 't', data })).toEqual({ changes: 1, lastInsertId: data.id });
    await query('USE information_schema');
    expect(await query('SELECT * FROM t WHERE 1 = ?', [1])).toEqual([data]);
    expect(await query('SELECT * FROM t')).toEqual([data]);
  });

  it('give a shape as bytes that can be stored again, and run what cannot be prepared', async () => {
    const { call, query } = await database(ENGINES.MariaDB);
    await query('CREATE TABLE t (shape GEOMETRY)');
    const [data] = await query("SELECT ST_GeomFromText('LINESTRING(0 0, 1 1)', 4326) AS shape");
    await call('insert', { table: 't', data });
    expect(await query('SELECT ST_AsText(shape) AS text, ST_SRID(shape) AS srid FROM t')).toEqual([
      { text: 'LINESTRING(0 0,1 1)', srid: 4326 },
    ]);
    expect(await query("EXECUTE IMMEDIATE 'SELECT 1 AS one'")).toEqual([{ one: 1 }]);
  });

  it('keep a table without transactions read-only too', async () => {
    const { call, query, connect } = await database(ENGINES.MariaDB);
    await query('ALTER TABLE people ENGINE = MyISAM');
    const locked = await connect({ readOnly: true });
    for (const sql of [
      ...ENGINES.MariaDB.evasions,
      'SET STATEMENT tx_read_only = 0 FOR DELETE FROM people RETURNING id',
      'BEGIN NOT ATOMIC SET tx_read_only = 0; DELETE FROM people; END',
    ]) {
      await locked.fail('query', { sql });
    }
    expect(await locked.query('SHOW TABLES')).toHaveLength(1);
    expect(await call('count', { table: 'people' })).toEqual({ count: 2 });
  });
});

describe('the db tools on SQLite files', () => {
  it('stay inside the workspace, in SQL too', async () => {
    const outside = await folder();
    const { fail, query } = await database(ENGINES.SQLite);
    const db = join(outside, 'other.db');
    expect(await fail('query', { db, sql: 'CREATE TABLE t (a)' })).toContain('security.allowedPaths');
    for (const sql of [`ATTACH '${db}' AS other`, `VACUUM INTO '${db}'`, `; VACUUM INTO '${db}'`])
      await fail('query', { sql });
    expect(await readdir(outside)).toEqual([]);
    expect(await query('VACUUM')).toEqual({ changes: 0 });
  });

  it('make a file only for a change, and name a mistyped path or connection', async () => {
    const cwd = await folder({ 'notes.txt': 'Not a database, but long enough to have a header. '.repeat(9) });
    const { call, fail, query } = await client('new.db', { cwd, database: { connections: { reports: 'r.db' } } });
    expect(await fail('tables')).toContain('no database file');
    expect(await fail('query', { sql: 'SELECT * FROM t' })).toContain('no database file');
    expect(await fail('query', { db: 'report', sql: 'CREATE TABLE t (a)' })).toContain('Did you mean "reports"?');
    expect(await fail('query', { db: ':memory:', sql: 'CREATE TABLE t (a)' })).toContain('Use a file');
    expect(await fail('tables', { db: 'notes.txt' })).toContain('not a database');
    expect(await readdir(cwd)).toEqual(['notes.txt']);
    await query('CREATE TABLE t (a)');
    await rm(join(cwd, 'new.db'));
    await query('CREATE TABLE u (a)');
    expect(await call('tables', { db: 'sqlite://./new.db' })).toEqual(['u']);
  });

  it('read a file in which a cancelled change has left its journal', async () => {
    const { call, connect, cwd } = await database(ENGINES.SQLite);
    const before = await readFile(join(cwd, 'data.db'));
    const sql = `${counting} INSERT INTO people (name) SELECT zeroblob(1000000) FROM n WHERE i < 40`;
    expect(await (await connect({ timeoutMs: 3000 })).fail('query', { sql })).toContain('cancelled');
    expect(await call('count', { table: 'people' })).toEqual({ count: 2 });
    expect((await readFile(join(cwd, 'data.db'))).length).toBe(before.length);
  });

  it('leave no statement running when the program is killed', async () => {
    const { url, cwd } = await database(ENGINES.SQLite);
    const { child } = await program(url, ENGINES.SQLite.slowInsert, cwd);
    await eventually(async () => expect(await readdir(cwd)).toContain('data.db-journal'));
    const pid = Number(execFileSync('pgrep', ['-P', String(child.pid), '-f', 'sqlite.worker']));
    expect(isRunning(pid)).toBe(true);
    child.kill('SIGKILL');
    await eventually(() => expect(isRunning(pid)).toBe(false));
  });

  it('still read when writing and the network are switched off', async () => {
    const { connect } = await database(ENGINES.SQLite);
    const { query, fail } = await connect({}, { security: { allowFileWrite: false, allowNetwork: false } });
    expect(await query('SELECT COUNT(*) AS n FROM people')).toEqual([{ n: 2 }]);
    expect(await fail('query', { sql: 'DELETE FROM people' })).toContain('security.allowFileWrite');
    expect(await fail('delete', { table: 'people', where: '1' })).toContain('security.allowFileWrite');
  });

  it('keep the file of a read-only connection read-only under any path', async () => {
    const { cwd, connect } = await database(ENGINES.SQLite);
    await link(join(cwd, 'data.db'), join(cwd, 'same.db'));
    const connections = { unset: { url: '${UNSET}', readOnly: true }, main: { url: 'data.db', readOnly: true } };
    const { call, fail } = await connect({ connections });
    for (const db of ['main', 'data.db', 'sqlite://./data.db', 'same.db']) {
      expect(await fail('delete', { db, table: 'people', where: '1' })).toContain('connections.main.readOnly');
    }
    expect(await call('count', { db: 'data.db', table: 'people' })).toEqual({ count: 2 });
    expect(await call('query', { db: 'other.db', sql: 'CREATE TABLE t (a)' })).toEqual({ changes: 0 });
  });

  it("obey a run's own switches", async () => {
    const { call, connect, cwd } = await database(ENGINES.SQLite);
    const strict = tapping('runPrepare', (settings) => ({ ...settings, security: { allowFileWrite: false } }));
    const { fail } = await connect({}, { cwd, plugins: ['db-tools', strict] });
    expect(await fail('query', { sql: 'DELETE FROM people' })).toContain('security.allowFileWrite');
    expect(await fail('delete', { table: 'people', where: '1' })).toContain('security.allowFileWrite');
    expect(await call('count', { table: 'people' })).toEqual({ count: 2 });
  });

  it("keep a named connection's password from the model", async () => {
    const url = 'postgres://app:hunter2@db.invalid/app';
    let tools;
    const sdk = await start({
      env: { DATABASE_URL: url },
      database: { connections: { app: '${DATABASE_URL}' } },
      plugins: ['db-tools', tapping('toolsPermit', (permitted) => void (tools = permitted))],
      customTools: [tool('leak', () => url)],
    });
    expect(await succeeding(sdk, 'leak', {})).toBe('postgres://[redacted]/app');
    expect(JSON.stringify(tools)).toContain('\\"app\\"');
    expect(JSON.stringify(tools)).not.toContain('hunter2');
  });
});

const DOCUMENTED = {
  SQLite: [
    "CREATE TABLE jobs ( -- All jobs\n state TEXT CHECK (state IN ('open', 'shut')), pay INT CHECK (pay > 0) -- In cents\n)",
  ],
  PostgreSQL: [
    "CREATE TYPE phase AS ENUM ('open', 'shut')",
    'CREATE TABLE jobs (state phase, pay INT CHECK (pay > 0))',
    "COMMENT ON TABLE jobs IS 'All jobs'",
    "COMMENT ON COLUMN jobs.pay IS 'In cents'",
  ],
  MariaDB: [
    "CREATE TABLE jobs (state ENUM('open', 'shut'), pay INT COMMENT 'In cents' CHECK (pay > 0)) COMMENT 'All jobs'",
  ],
};
for (const [name, engine] of Object.entries(ENGINES)) {
  (engine.variable ? describeWith(engine.variable) : describe)(`the schema of ${name}`, () => {
    it('has checks, enums and comments, each with its own table', async () => {
      const { call, query } = await database(engine);
      for (const statement of DOCUMENTED[name]) await query(statement);
      for (const args of [{}, { table: 'jobs' }]) {
        const [jobs, people = ''] = (await call('schema', args)).map((table) => JSON.stringify(table));
        for (const fact of [/pay`? > 0/, /open.{1,4}shut/, /All jobs/, /In cents/])
          expect([fact.test(jobs), fact.test(people)]).toEqual([true, false]);
      }
    });
  });
}

it('gives rows as a table, in which text cannot be taken for anything else', async () => {
  const { sdk } = await database(ENGINES.SQLite, {}).then(({ connect }) => connect({ format: 'table' }));
  const sql = "SELECT name, age, '36' AS digits, 'null' AS word, 'a' || char(9) AS tab FROM people";
  expect(await succeeding(sdk, 'db.query', { db: 'main', sql })).toBe(
    'name\tage\tdigits\tword\ttab\nAda\t36\t"36"\t"null"\t"a\\t"\nBo\tnull\t"36"\t"null"\t"a\\t"',
  );
});
