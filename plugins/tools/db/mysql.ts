import { randomUUID } from 'node:crypto';
import type { Socket } from 'node:net';
import mysql from 'mysql2';
import { RowCollector } from './row-collector.js';
import { CONNECT_TIMEOUT_MS, type Server, socketTo } from './server.js';
import type { Changes, Connection, Outcome, Rows, Statement } from './statement.js';
import { NO_TRANSACTIONS } from './statement.js';
import { mysqlSettingsOf } from './tls.js';
import { fromJson } from './values.js';

const IN_TRANSACTION = 1;
const SELECT = /^[\s(]*(select|with)\b/i;

export class MysqlConnection implements Connection {
  isUsable = true;
  readonly #driver: mysql.Connection;
  #onBreak?: (error: unknown) => void;

  private constructor(
    private readonly server: Server,
    settings: mysql.ConnectionOptions,
  ) {
    this.#driver = mysql.createConnection({
      ...settings,
      connectTimeout: CONNECT_TIMEOUT_MS,
      supportBigNumbers: true,
      dateStrings: true,
      jsonStrings: true,
      rowsAsArray: true,
      // As points, a shape would lose its kind and its coordinate system.
      typeCast: (field, usual) => (field.type === 'GEOMETRY' ? field.buffer() : usual()),
      flags: ['-LOCAL_FILES', '-MULTI_STATEMENTS'],
    });
    this.#driver.on('error', (error) => {
      this.#onBreak?.(error);
      void this.close();
    });
  }

  static async open(server: Server): Promise<MysqlConnection> {
    const connection = new MysqlConnection(server, await settingsOf(server));
    await connection.#driver.promise().connect();
    connection.#socket.unref();
    return connection;
  }

  async run(statement: Statement): Promise<Outcome> {
    const driver = this.#driver.promise();
    try {
      await driver.query(`SET SESSION sql_select_limit = ${statement.maxRows + 1}`);
      if (statement.readOnly) {
        await driver.query('SET SESSION TRANSACTION READ ONLY');
        // A compound statement could commit an ordinary transaction and begin a writable one. This one ends only by its id.
        await driver.query(`XA START '${randomUUID()}'`);
      }
      return await this.#stream(statement, statement.params.length > 0 || (await this.#canPrepare(statement.sql)));
    } finally {
      // Logging in again rolls back, and undoes SET and USE.
      if (this.isUsable) await driver.changeUser({}).catch(() => this.close());
    }
  }

  async cancel(): Promise<void> {
    const other = await MysqlConnection.open(this.server);
    await other.#driver
      .promise()
      .query(`KILL ${this.#driver.threadId}`)
      .finally(() => other.close());
  }

  async close(): Promise<void> {
    if (this.isUsable) this.#driver.end(() => {});
    this.isUsable = false;
    this.#socket.destroySoon();
  }

  get #socket(): Socket {
    return (this.#driver as mysql.Connection & { stream: Socket }).stream;
  }

  /** Preparing is worth it even without values to bind: otherwise the server rounds a FLOAT to six digits. */
  async #canPrepare(sql: string): Promise<boolean> {
    try {
      await this.#driver.promise().prepare(sql);
      return true;
    } catch (error) {
      if ((error as mysql.QueryError).code === 'ER_UNSUPPORTED_PS') return false;
      throw error;
    }
  }

  #stream(statement: Statement, isPrepared: boolean): Promise<Outcome> {
    const { sql, params, readOnly, maxRows } = statement;
    const command = isPrepared ? this.#driver.execute(sql, params.map(typed)) : this.#driver.query(sql);
    const sets: { fields: mysql.FieldPacket[]; collector: RowCollector }[] = [];
    let header: mysql.ResultSetHeader | undefined;
    let received = 0;
    const outcome = (): Outcome => joined(sets.map(({ collector }) => collector.result)) ?? changesOf(header);

    return new Promise((resolve, reject) => {
      this.#onBreak = reject;
      command.on('error', reject);
      command.on('fields', (fields?: mysql.FieldPacket[]) => {
        if (fields) sets.push({ fields, collector: new RowCollector(fields, statement) });
      });
      command.on('result', (row) => {
        const set = sets.at(-1);
        if (Array.isArray(row)) set?.collector.add(row.map((value, index) => exact(value, set.fields[index])));
        else header = row as unknown as mysql.ResultSetHeader;
        // A SELECT's own LIMIT overrides sql_select_limit. A change with RETURNING is read to its end, so that it commits.
        if (++received === maxRows + 2 && SELECT.test(sql)) {
          resolve(outcome());
          this.#abandon();
        }
      });
      command.on('end', () => {
        if (!readOnly && (header?.serverStatus ?? 0) & IN_TRANSACTION) reject(new Error(NO_TRANSACTIONS));
        else resolve(outcome());
      });
    });
  }

  /** Leaves a result unread. The server would notice only when it next sends rows, so it is told too. */
  #abandon(): void {
    this.cancel().catch(() => {});
    this.isUsable = false;
    this.#socket.destroy();
  }
}

async function settingsOf(server: Server): Promise<mysql.ConnectionOptions> {
  if ('url' in server) return mysqlSettingsOf(server.url);
  const { host, port, user, database, password, tls } = server;
  const ssl = tls ? { verifyIdentity: true } : undefined;
  return { host, port, user, database, password, ssl, stream: () => socketTo(server).connect() };
}

/** The driver binds every number as a double, which a text column would store as "1e15". */
function typed(param: unknown): ReturnType<typeof fromJson> | mysql.TypedParameterValue {
  const value = fromJson(param);
  return Number.isSafeInteger(value) ? mysql.TypedParameter.BIGINT(value) : value;
}

/** A procedure may return several sets of rows. */
function joined(sets: readonly Rows[]): Rows | undefined {
  return sets[0] && { rows: sets.flatMap(({ rows }) => rows), cut: sets.find(({ cut }) => cut)?.cut };
}

function changesOf(header?: mysql.ResultSetHeader): Changes {
  const { affectedRows = 0, insertId = 0 } = header ?? {};
  // mysql2 reads an id beyond 2^63 as a negative one.
  return { changes: affectedRows, ...(insertId > 0 && { lastInsertId: insertId }) };
}

function exact(value: unknown, field?: mysql.FieldPacket): unknown {
  if (value === null) return null;
  if (field?.columnType === mysql.Types.BIT) return BigInt(`0x${(value as Buffer).toString('hex')}`);
  if (field?.columnType !== mysql.Types.FLOAT) return value;
  // A prepared statement widens a 32-bit 0.1 to 0.10000000149011612.
  const candidates = [6, 7, 8, 9].map((digits) => Number((value as number).toPrecision(digits)));
  return candidates.find((candidate) => Math.fround(candidate) === Math.fround(value as number));
}
