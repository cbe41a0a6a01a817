import { existsSync } from 'node:fs';
import { didYouMean, messageOf, onAbort } from 'toolpack-runtime/plugin';
import { DIALECTS, type Dialect } from './dialects.js';
import type { Pool } from './pool.js';
import type { Engine, Outcome, Row, Statement } from './statement.js';

interface QueryOptions {
  readonly file?: string;
  readonly maxRows: number;
  readonly maxChars: number;
  readonly timeoutMs: number;
  /** The setting that makes the database read-only, if one does. */
  readonly lock?: string;
  readonly signal: AbortSignal;
}

const REFUSED_AS_WRITE = /read.?only|XAER/i;
const WHOLE_CATALOGUE = { maxRows: 200_000, maxChars: 50_000_000 };

/** One database, for the length of one call. */
export class Database {
  readonly #dialect: Dialect;

  constructor(
    private readonly engine: Engine,
    private readonly pool: Pool,
    private readonly options: QueryOptions,
  ) {
    this.#dialect = DIALECTS[engine];
  }

  async query(sql: string, params: readonly unknown[] = []): Promise<Outcome> {
    const { lock, maxRows, maxChars } = this.options;
    try {
      return await this.#run({ sql, params, readOnly: lock !== undefined, maxRows, maxChars });
    } catch (error) {
      const isRefusal = lock && REFUSED_AS_WRITE.test(messageOf(error));
      throw isRefusal ? new Error(`${messageOf(error)}\nThe database is read-only, because ${lock}.`) : error;
    }
  }

  /** Like `query`, but the engine refuses any change. Gives nothing if it has done so. */
  async queryAsRead(sql: string, params: readonly unknown[]): Promise<Outcome | undefined> {
    const { lock, file, maxRows, maxChars } = this.options;
    // Without a file, a statement that gives rows runs in memory.
    if (lock || (file && !existsSync(file))) return this.query(sql, params);
    return this.#run({ sql, params, readOnly: true, maxRows, maxChars }).catch((error: Error) => {
      // PostgreSQL translates its messages.
      const { code } = (error.cause ?? {}) as { code?: string };
      if (code === '25006' || REFUSED_AS_WRITE.test(messageOf(error))) return undefined;
      throw error;
    });
  }

  async tables(): Promise<string[]> {
    return (await this.#read(this.#dialect.tables)).map(({ name }) => String(name));
  }

  /** The columns of one table with its indexes, or the columns of all. */
  async schema(table?: string): Promise<Row[]> {
    const columns = new Map<unknown, Row[]>();
    for (const { table: owner, ...column } of await this.#read(this.#dialect.columns, [table ?? null])) {
      columns.set(owner, [...(columns.get(owner) ?? []), tidy(column)]);
    }
    const notes = await this.#notes(table);
    const tables = [...columns].map(([name, own]) => ({ table: name, columns: own, ...notes.get(name) }));
    if (table === undefined) return tables;
    if (tables.length === 0) throw new Error(`There is no table "${table}".${didYouMean(table, await this.tables())}`);
    const indexes = (await this.#read(this.#dialect.indexes, [table])).map(({ definition }) => definition);
    return tables.map((described) => ({ ...described, indexes }));
  }

  async count(table: string, where?: string): Promise<unknown> {
    const filter = where?.trim() ? condition(where) : '';
    return this.countBy(`SELECT COUNT(*) AS count FROM ${await this.#table(table)} ${filter}`);
  }

  /** The column `count` of a query's first row. */
  async countBy(sql: string, params?: readonly unknown[]): Promise<unknown> {
    return (await this.#read(sql, params))[0]?.count;
  }

  async insert(table: string, data: Row): Promise<Outcome> {
    const { quote, placeholder, allDefaults } = this.#dialect;
    const names = Object.keys(data);
    const values = `(${names.map(quote).join(', ')}) VALUES (${names.map((_name, at) => placeholder(at)).join(', ')})`;
    return this.query(
      `INSERT INTO ${await this.#table(table)} ${names.length > 0 ? values : allDefaults}`,
      Object.values(data),
    );
  }

  async update(table: string, data: Row, where: string): Promise<Outcome> {
    const { quote, placeholder } = this.#dialect;
    const changes = Object.keys(data).map((name, at) => `${quote(name)} = ${placeholder(at)}`);
    return this.query(
      `UPDATE ${await this.#table(table)} SET ${changes.join(', ')} ${condition(where)}`,
      Object.values(data),
    );
  }

  async delete(table: string, where: string): Promise<Outcome> {
    return this.query(`DELETE FROM ${await this.#table(table)} ${condition(where)}`);
  }

  /** The comment and the checks of each table that has any. */
  async #notes(table?: string): Promise<Map<unknown, Row>> {
    const rows = await this.#read(this.#dialect.notes, [table ?? null]).catch((error: unknown) => {
      // MySQL has no checks before 8.0.16.
      if (/Unknown table 'check_constraints'/i.test(messageOf(error))) return [];
      throw error;
    });
    const notes = new Map<unknown, Row>();
    for (const { table: owner, comment, check, source } of rows) {
      const checks = check ? [...((notes.get(owner)?.checks ?? []) as unknown[]), check] : undefined;
      // SQLite keeps both only in the statement that made the table.
      const definition = typeof source === 'string' && /\bcheck\s*\(|--|\/\*/i.test(source) && source;
      notes.set(owner, {
        ...(comment ? { comment } : {}),
        ...(checks && { checks }),
        ...(definition && { definition }),
      });
    }
    return notes;
  }

  /** A dot parts the schema from the table, unless a table has that very name. */
  async #table(name: string): Promise<string> {
    const { quote } = this.#dialect;
    const dot = name.indexOf('.');
    if (dot < 0) return quote(name);
    const isWhole =
      this.engine === 'postgres'
        ? (await this.#read('SELECT to_regclass($1) AS id', [quote(name)]))[0]?.id !== null
        : (await this.tables()).includes(name);
    return isWhole ? quote(name) : `${quote(name.slice(0, dot))}.${quote(name.slice(dot + 1))}`;
  }

  async #read(sql: string, params: readonly unknown[] = []): Promise<readonly Row[]> {
    const outcome = await this.#run({ sql, params, readOnly: true, ...WHOLE_CATALOGUE });
    return 'rows' in outcome ? outcome.rows : [];
  }

  async #run(statement: Statement): Promise<Outcome> {
    const { file, signal, timeoutMs } = this.options;
    const stop = new AbortController();
    const stopListening = onAbort(signal, () => stop.abort(signal.reason));
    const tooLate = `The statement was cancelled: it timed out after ${timeoutMs} ms (database.timeoutMs).`;
    // This timer is also what keeps the process alive: connections never do.
    const timer = setTimeout(() => stop.abort(new Error(tooLate)), timeoutMs);
    try {
      return await this.pool.run({ ...statement, file }, stop.signal);
    } finally {
      clearTimeout(timer);
      stopListening();
    }
  }
}

/** On lines of its own, so that it may end in a comment. */
function condition(where: string): string {
  const bare = where.replace(/^\s*where\b/i, '').trimEnd();
  return `WHERE (\n${bare.replace(/;$/, '')}\n)`;
}

/** Engines without a boolean type give 0 and 1, and fields that say nothing are left out. */
function tidy({ name, type, nullable, primaryKey, ...rest }: Row): Row {
  const given = Object.entries(rest).filter(([, value]) => value !== null);
  return {
    name,
    type,
    nullable: Boolean(nullable),
    ...(primaryKey ? { primaryKey: true } : {}),
    ...Object.fromEntries(given),
  };
}
