import { setTimeout } from 'node:timers/promises';
import pLimit from 'p-limit';
import pg from 'pg';
import { fault, messageOf } from 'toolpack-runtime/plugin';

const CONNECT_MS = 10_000;
const OUTAGE_MS = 30_000;
const RETRY_MS = 250;
const STUCK_MS = 5000;
/** Of the pool's ten connections. When writes pile up behind a lock, the rest are left for reads. */
const MOST_WRITES = 7;
/** A transaction of a process that has frozen must not hold its locks for good. */
const IDLE_TRANSACTION_MS = 5000;
/** The SQLSTATE classes of a lost connection and of a server that stops or starts, and "too many connections". */
const TRANSIENT = /^(08|57P|53300|25P03)/;
/** In any client's spelling, such as `ssl-mode=REQUIRED`, which pg would pass over. */
const DEMANDS_TLS = /[?&][\w-]*(ssl|tls)[\w-]*=(?!(false|0|no|off|disabled?|allow|prefer(red)?)?(&|$))/i;

export type Query = <Row = never>(text: string, values?: readonly unknown[]) => Promise<Row[]>;

/** A pool whose statements wait out a short outage. Each must be safe to run twice. */
export class Database {
  readonly #pool: pg.Pool;
  readonly #settings: pg.ClientConfig;
  readonly #closing = new AbortController();
  readonly #asWrite = pLimit(MOST_WRITES);
  /** The statements under way, oldest first. */
  readonly #begun = new Set<{ readonly at: number }>();
  #hasConnected = false;
  #listener?: pg.Client;

  constructor(url: string) {
    this.#settings = {
      connectionString: url,
      connectionTimeoutMillis: CONNECT_MS,
      keepAlive: true,
      keepAliveInitialDelayMillis: CONNECT_MS,
      // The options that pg knows override this.
      ssl: DEMANDS_TLS.test(url) || undefined,
      application_name: 'toolpack',
    };
    this.#pool = new pg.Pool(this.#settings);
    // The statement in progress gets the same error, and a connection without one is replaced.
    this.#pool.on('error', () => {}).on('connect', (client) => client.on('error', () => {}));
  }

  get isStuck(): boolean {
    const [oldest] = this.#begun;
    return oldest !== undefined && performance.now() - oldest.at > STUCK_MS;
  }

  readonly query: Query = (text, values) =>
    this.#run(text.startsWith('SELECT'), (client) => queryOn(client)(text, values));

  transaction<Value>(work: (query: Query) => Promise<Value>): Promise<Value> {
    return this.#run(false, async (client) => {
      // Not set at log-in, where PgBouncer would refuse it.
      await client.query(`BEGIN; SET LOCAL idle_in_transaction_session_timeout = ${IDLE_TRANSACTION_MS}`);
      const value = await work(queryOn(client));
      await client.query('COMMIT');
      return value;
    });
  }

  /** Listens for as long as the database is open. `onResume` is called after a break, in which notices were lost. */
  async listen(channel: string, onNotice: (payload: string) => void, onResume: () => void): Promise<void> {
    const client = new pg.Client(this.#settings).on('error', () => {});
    this.#listener = client.on('notification', ({ payload = '' }) => onNotice(payload));
    await client.connect();
    await client.query(`LISTEN ${channel}`);
    client.once('end', async () => {
      while (await this.#pause()) {
        const isBack = await this.listen(channel, onNotice, onResume).then(
          () => true,
          () => false,
        );
        if (isBack) return onResume();
      }
    });
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await Promise.all([this.#pool.end(), this.#listener?.end()]);
  }

  #run<Value>(isRead: boolean, work: (client: pg.PoolClient) => Promise<Value>): Promise<Value> {
    const mark = { at: performance.now() };
    this.#begun.add(mark);
    const done = isRead ? this.#withClient(work) : this.#asWrite(() => this.#withClient(work));
    return done.finally(() => this.#begun.delete(mark));
  }

  async #withClient<Value>(work: (client: pg.PoolClient) => Promise<Value>): Promise<Value> {
    for (const deadline = performance.now() + OUTAGE_MS; ; ) {
      let client: pg.PoolClient | undefined;
      try {
        client = await this.#pool.connect();
        this.#hasConnected = true;
        const value = await work(client);
        client.release();
        return value;
      } catch (error) {
        // Ending the connection also rolls back.
        client?.release(true);
        const isTransient =
          error instanceof pg.DatabaseError ? TRANSIENT.test(error.code ?? '') : isNetworkError(error);
        if (!isTransient || !this.#hasConnected) throw error;
        if (performance.now() > deadline || !(await this.#pause()))
          throw fault('STORE_UNAVAILABLE', `PostgreSQL cannot be reached: ${messageOf(error)}`, error);
      }
    }
  }

  /** Resolves to whether the database is still open. */
  #pause(): Promise<boolean> {
    return setTimeout(RETRY_MS, true, { signal: this.#closing.signal }).catch(() => false);
  }
}

const queryOn =
  (client: pg.PoolClient): Query =>
  async (text, values) =>
    (await client.query(text, values as unknown[])).rows;

/** pg gives its own errors of the connection no code. */
function isNetworkError(error: unknown): boolean {
  return /^E[A-Z_]+$/.test(String((error as { code?: string }).code)) || /connect/i.test(messageOf(error));
}
