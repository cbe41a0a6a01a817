import { once } from 'node:events';
import { connect, type Socket } from 'node:net';
import pg from 'pg';
import { LimitedQuery } from './postgres-query.js';
import { CONNECT_TIMEOUT_MS, type Server, socketTo } from './server.js';
import type { Connection, Outcome, Statement } from './statement.js';
import { demandsTls } from './tls.js';
import { fromJson } from './values.js';

/** What pg's client has, and its types leave out. */
type Client = pg.Client & { processID: number; secretKey: number; unref(): void };

const CANCEL_REQUEST_CODE = 80_877_102;

/** Strings, quoted names and comments are matched too, so that a question mark inside them is passed over. */
const PLACEHOLDER =
  /\bE'(?:\\.|[^\\'])*'|'[^']*'|"[^"]*"|(\$(?:[a-z_]\w*)?\$)[\s\S]*?\1|--.*|\/\*[\s\S]*?\*\/|\$\d+|\?/gi;

export class PostgresConnection implements Connection {
  isUsable = true;

  private constructor(
    private readonly client: Client,
    private readonly server: Server,
  ) {
    client.on('error', () => void this.close());
  }

  static async open(server: Server): Promise<PostgresConnection> {
    const client = new pg.Client({ connectionTimeoutMillis: CONNECT_TIMEOUT_MS, ...settingsOf(server) }) as Client;
    const connection = new PostgresConnection(client, server);
    await client.connect().catch(async (error: unknown) => {
      await connection.close();
      throw error;
    });
    client.unref();
    return connection;
  }

  async run(statement: Statement): Promise<Outcome> {
    const { client } = this;
    const { params, readOnly } = statement;
    const sql = params.length > 0 ? numbered(statement.sql) : statement.sql;
    try {
      // Once a transaction has run a query, nothing can make it writable again.
      if (readOnly) await client.query('BEGIN READ ONLY; SELECT 1');
      const types = params.some(Array.isArray) ? await this.#parameterTypes(sql) : [];
      const values = params.map((value, index) => encode(value, types[index]));
      return await client.query(new LimitedQuery(sql, values, statement)).outcome;
    } catch (error) {
      const { message, detail, hint } = error as pg.DatabaseError;
      throw new Error([message, detail, hint].filter(Boolean).join('\n'), { cause: error });
    } finally {
      await this.#reset().catch(() => this.close());
    }
  }

  /** The protocol's own request needs no login, and passes through a connection pooler. */
  async cancel(): Promise<void> {
    const request = Buffer.alloc(16);
    const fields = [request.length, CANCEL_REQUEST_CODE, this.client.processID, this.client.secretKey];
    for (const [index, field] of fields.entries()) request.writeInt32BE(field, index * 4);
    const socket = this.#newSocket()
      .unref()
      .setTimeout(CONNECT_TIMEOUT_MS, () => socket.destroy());
    // The server closes it. PgBouncer drops a request whose sender has hung up.
    socket.resume().write(request);
    await once(socket, 'close');
  }

  async close(): Promise<void> {
    this.isUsable = false;
    // Not awaited: a server that has gone silent would never confirm it.
    this.client.end().catch(() => {});
  }

  #newSocket(): Socket {
    if ('lookup' in this.server) return socketTo(this.server).connect();
    const { host, port } = this.client;
    return host.startsWith('/') ? connect(`${host}/.s.PGSQL.${port}`) : connect(port, host);
  }

  async #parameterTypes(sql: string): Promise<string[]> {
    await this.client.query(new LimitedQuery(`PREPARE probe AS ${sql}`, [], { maxRows: 1, maxChars: 1 })).outcome;
    const query = "SELECT parameter_types::text[] AS types FROM pg_prepared_statements WHERE name = 'probe'";
    return (await this.client.query(query)).rows[0].types;
  }

  async #reset(): Promise<void> {
    if (this.client.getTransactionStatus() !== 'I') await this.client.query('ROLLBACK');
    await this.client.query('DISCARD ALL');
  }
}

function settingsOf(server: Server): pg.ClientConfig {
  // The options that pg knows override `ssl`.
  if ('url' in server) return { connectionString: server.url, ssl: demandsTls(server.url) || undefined };
  const { host, port, user, database, password, tls } = server;
  // As a function, since for an empty string pg would send the user's own PGPASSWORD to a host that a model chose.
  return { host, port, user, database, password: () => password, ssl: tls, stream: () => socketTo(server) };
}

/** Lets `?` stand for a parameter, as on the other engines, unless the statement uses `$1`. */
function numbered(sql: string): string {
  if (sql.match(PLACEHOLDER)?.some((token) => /^\$\d/.test(token))) return sql;
  let count = 0;
  return sql.replace(PLACEHOLDER, (token) => (token === '?' ? `$${++count}` : token));
}

/** An array is a PostgreSQL array where the statement wants one, and JSON elsewhere. */
function encode(value: unknown, type: string = ''): string | Buffer | null {
  if (Array.isArray(value) && type.endsWith('[]')) return arrayLiteral(value);
  const bound = fromJson(value);
  return typeof bound === 'object' ? bound : String(bound);
}

function arrayLiteral(value: unknown): string {
  if (Array.isArray(value)) return `{${value.map(arrayLiteral).join(',')}}`;
  const bound = fromJson(value);
  const text = Buffer.isBuffer(bound) ? `\\x${bound.toString('hex')}` : String(bound);
  return bound === null ? 'NULL' : `"${text.replace(/["\\]/g, '\\$&')}"`;
}
