import { mkdir, stat, writeFile } from 'node:fs/promises';
import { dirname, join, resolve, sep } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import Sqlite, { type Database } from 'better-sqlite3';
import { fault, messageOf } from 'toolpack-runtime/plugin';

/** "TLPK". It tells this store from another program's database. */
const APPLICATION_ID = 0x544c504b;
export const LOCK_WAIT_MS = 5000;
export const LOCK_RETRY_MS = 20;

/** The format's version is the number of these that a file has had. Never change one: add another. */
const MIGRATIONS: readonly string[] = [
  `CREATE TABLE containers (number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE) STRICT;
   CREATE TABLE images (
     number INTEGER PRIMARY KEY,
     id TEXT NOT NULL UNIQUE,
     container_id TEXT NOT NULL REFERENCES containers (id),
     session_id TEXT NOT NULL UNIQUE,
     agent_id TEXT,
     writer INTEGER NOT NULL DEFAULT 0,
     body TEXT NOT NULL
   ) STRICT;
   CREATE INDEX images_by_container ON images (container_id);
   CREATE INDEX images_by_agent ON images (agent_id);
   CREATE TABLE records (
     image INTEGER NOT NULL REFERENCES images ON DELETE CASCADE,
     seq INTEGER NOT NULL,
     body TEXT NOT NULL,
     PRIMARY KEY (image, seq)
   ) STRICT;`,
  // Format 2 has new kinds of record, which an older release would misread. Those of format 1 mean what they did.
  'SELECT 1',
  // So has format 3: summaries, and turns that only ask for one.
  'SELECT 1',
  // And format 4: attempts, steering, retries and undo.
  'SELECT 1',
];

/** Opens the store, made or brought up to date as needed. A file that it cannot use is left as it was. */
export async function openDatabase(dataPath: string, cwd: string): Promise<Database> {
  if (dataPath === ':memory:') return migrated(new Sqlite(dataPath));
  const given = resolve(cwd, dataPath);
  const isFolder = dataPath.endsWith(sep) || (await statOf(given))?.isDirectory();
  const file = isFolder ? join(given, 'agentx.db') : given;
  try {
    await mkdir(dirname(file), { recursive: true });
    // SQLite would make it readable by everyone, and gives its side files the same mode.
    if (!(await statOf(file))) await writeFile(file, '', { flag: 'a', mode: 0o600 });
    // Closing a writable connection folds a leftover log into the file, and a read-only one leaves a new log behind.
    inspect(new Sqlite(file, { readonly: (await statOf(`${file}-wal`)) !== undefined }));
    return await migrated(new Sqlite(file));
  } catch (error) {
    throw fault('STORE_UNUSABLE', `${file} cannot be used, and was left as it is: ${messageOf(error)}`, error);
  }
}

export const isBusy = (error: unknown): boolean => /^SQLITE_BUSY/.test(String((error as { code?: string }).code));
const statOf = (path: string): Promise<import('node:fs').Stats | undefined> => stat(path).catch(() => undefined);
const setting = (database: Database, name: string): unknown => database.pragma(name, { simple: true });

function inspect(database: Database): void {
  const check = (): void => {
    const isBlank = database.prepare('SELECT 1 FROM sqlite_schema').get() === undefined;
    if (!isBlank && setting(database, 'application_id') !== APPLICATION_ID)
      throw new Error("it is another program's database. Give dataPath a file of its own.");
    const version = Number(setting(database, 'user_version'));
    if (version > MIGRATIONS.length)
      throw new Error(`its format ${version} is newer than this release's ${MIGRATIONS.length}. Upgrade the package.`);
    const verdict = setting(database, 'quick_check(1)');
    if (verdict !== 'ok') throw new Sqlite.SqliteError(String(verdict), 'SQLITE_CORRUPT');
  };
  try {
    database.transaction(check)();
  } catch (error) {
    if (!/^SQLITE_(CORRUPT|NOTADB)/.test(String((error as { code?: string }).code))) throw error;
    throw new Error(`it is damaged, or no database (${messageOf(error)}). Restore it from a backup.`);
  } finally {
    database.close();
  }
}

/** SQLite waits for other locks by itself, but not for the one that changes the journal of a new file. */
async function useWriteAheadLog(database: Database): Promise<void> {
  for (const deadline = performance.now() + LOCK_WAIT_MS; ; await setTimeout(LOCK_RETRY_MS)) {
    try {
      database.pragma('journal_mode = WAL');
      return;
    } catch (error) {
      if (!isBusy(error) || performance.now() > deadline) throw error;
    }
  }
}

async function migrated(database: Database): Promise<Database> {
  await useWriteAheadLog(database);
  // A commit survives the death of the process. Waiting for the disk too would stall every other agent.
  database.pragma('synchronous = NORMAL');
  database.pragma('foreign_keys = ON');
  const migrate = (): void => {
    const due = MIGRATIONS.slice(Number(setting(database, 'user_version')));
    if (due.length === 0) return;
    for (const migration of due) database.exec(migration);
    database.pragma(`application_id = ${APPLICATION_ID}`);
    database.pragma(`user_version = ${MIGRATIONS.length}`);
  };
  database.transaction(migrate).immediate();
  return database;
}
