import { isPostgresUrl, type SessionStore } from '../shared/store.js';

export type OpenStore = SessionStore & { close(): Promise<void> };

export interface StoreOptions {
  readonly cwd: string;
  readonly replayBytes: number;
  warn(message: string): void;
}

/** `location` is a PostgreSQL URL, the path of a SQLite file, or `:memory:`. */
export async function openStore(location: string, { cwd, replayBytes, warn }: StoreOptions): Promise<OpenStore> {
  if (isPostgresUrl(location)) return (await import('./postgres/store.js')).PostgresStore.open(location, warn);
  return (await import('./sqlite/store.js')).SqliteStore.open(location, cwd, replayBytes);
}
