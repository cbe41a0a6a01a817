import { fault, messageOf } from 'toolpack-runtime/plugin';
import { MemoryFeed } from '../shared/memory-feed.js';
import { isPostgresUrl, type SessionStore } from '../shared/store.js';

export type OpenStore = SessionStore & { close(): Promise<void> };

export interface StoreOptions {
  readonly cwd: string;
  readonly replayBytes: number;
  warn(message: string): void;
}

/** `location` is a PostgreSQL URL, the path of a SQLite file, or `:memory:`. */
export function openStore(location: string, options: StoreOptions): Promise<OpenStore> {
  return (isPostgresUrl(location) ? openPostgres : openSqlite)(location, options);
}

async function openSqlite(dataPath: string, { cwd, replayBytes }: StoreOptions): Promise<OpenStore> {
  const [{ openDatabase }, { SqliteStore }] = await Promise.all([
    import('./sqlite/file.js'),
    import('./sqlite/store.js'),
  ]);
  return new SqliteStore(await openDatabase(dataPath, cwd), new MemoryFeed(replayBytes));
}

async function openPostgres(url: string, { warn }: StoreOptions): Promise<OpenStore> {
  const [{ Database }, { migrate }, { PostgresStore }] = await Promise.all([
    import('./postgres/database.js'),
    import('./postgres/migrations.js'),
    import('./postgres/store.js'),
  ]);
  const database = new Database(url);
  try {
    const store = new PostgresStore(database, await database.transaction(migrate), warn);
    await store.start();
    return store;
  } catch (error) {
    await database.close();
    const { host, pathname } = URL.parse(url) ?? { host: '', pathname: '' };
    throw fault(
      'STORE_UNUSABLE',
      `The PostgreSQL database ${host}${pathname} cannot be used: ${messageOf(error)}`,
      error,
    );
  }
}
