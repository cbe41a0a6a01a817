import { existsSync } from 'node:fs';
import { Worker } from 'node:worker_threads';
import type Driver from 'better-sqlite3';
import { messageOf } from 'toolpack-runtime/plugin';
import { RowCollector } from './row-collector.js';
import { NO_TRANSACTIONS, type Outcome, type Statement } from './statement.js';
import { fromJson, toJson } from './values.js';

type SqliteRequest = Statement & { readonly file: string };
export type SqliteReply = Outcome | { readonly error: string };

// Inside a statement this thread would never notice that the runtime has died, so another one watches.
const watch = `setInterval(() => process.ppid === ${process.ppid} || process.kill(process.pid, 'SIGKILL'), 500)`;
new Worker(watch, { eval: true }).unref();

let Database: typeof Driver;

process.on('message', async (request: SqliteRequest) => {
  try {
    // Here, so that the caller hears of it if the driver is missing.
    Database ??= (await import('better-sqlite3')).default;
    process.send?.(existsSync(request.file) ? runOn(request.file, request) : runOnMissing(request));
  } catch (error) {
    process.send?.({ error: messageOf(error) });
  }
});

/** A mistyped path must not leave an empty database behind, so a statement is first tried on one in memory. */
function runOnMissing(request: SqliteRequest): Outcome {
  const missing = `There is no database file at ${request.file}. CREATE TABLE through db.query makes one.`;
  let outcome: Outcome;
  try {
    outcome = runOn(':memory:', { ...request, readOnly: false });
  } catch (error) {
    throw new Error(`${messageOf(error)}. ${missing}`);
  }
  if (request.readOnly) throw new Error(missing);
  if ('rows' in outcome) return outcome;
  if (request.file === ':memory:') throw new Error('":memory:" is lost after each call. Use a file.');
  return runOn(request.file, request);
}

/** Opening takes microseconds, and a file that stays closed between calls can be moved, replaced or deleted. */
function runOn(path: string, request: Statement): Outcome {
  const db = open(path, request.readOnly);
  try {
    const statement = db.prepare<unknown[], unknown[]>(request.sql).safeIntegers();
    const params = request.params.map(fromJson).map(typed);
    if (!statement.reader) {
      assertContained(db, request.sql, params);
      const { changes, lastInsertRowid } = statement.run(params);
      return { changes, ...(lastInsertRowid && { lastInsertId: toJson(lastInsertRowid) as number | string }) };
    }
    const collector = new RowCollector(statement.columns(), request);
    // A change with RETURNING commits, or fails to, only after its last row.
    for (const row of statement.raw().iterate(params)) if (!collector.add(row) && statement.readonly) break;
    return collector.result;
  } finally {
    db.close();
  }
}

function open(path: string, readonly: boolean): Driver.Database {
  const db = new Database(path, { readonly });
  try {
    db.pragma('schema_version');
    return db;
  } catch (error) {
    db.close();
    if ((error as { code?: string }).code !== 'SQLITE_READONLY_ROLLBACK') throw error;
    // A cancelled change has left its journal, and only a connection that may write can roll that back.
    open(path, false).close();
    return new Database(path, { readonly });
  }
}

/** Asks the engine what it would do: ATTACH and VACUUM INTO reach files that the workspace has not checked. */
function assertContained(db: Driver.Database, sql: string, params: unknown[]): void {
  const program = db
    .prepare<unknown[], { opcode: string; p2: number; p4: string | null }>(`EXPLAIN ${sql}`)
    .all(params);
  for (const { opcode, p2, p4 } of program) {
    if (opcode === 'AutoCommit' || opcode === 'Savepoint') throw new Error(NO_TRANSACTIONS);
    if ((opcode === 'Vacuum' && p2 !== 0) || (opcode === 'Function' && p4?.startsWith('sqlite_attach'))) {
      throw new Error('A statement cannot reach another file, as ATTACH and VACUUM INTO do. Give each file as "db".');
    }
  }
}

/** The driver binds every number as a real, which a text column would store as "1.0". */
function typed(value: ReturnType<typeof fromJson>): unknown {
  return typeof value === 'boolean' || Number.isSafeInteger(value) ? BigInt(value as number | boolean) : value;
}
