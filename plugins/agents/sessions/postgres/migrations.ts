import type { Query } from './database.js';

/** Any number that no other program is likely to lock. This one spells "TLPK". */
const LOCK = 0x544c504b;

// Bodies are JSON as text, because jsonb cannot hold every string. Never change a migration: add another.
const MIGRATIONS: readonly string[] = [
  `CREATE SCHEMA IF NOT EXISTS toolpack;
   CREATE TABLE toolpack.format (version integer NOT NULL, feed uuid NOT NULL);
   INSERT INTO toolpack.format VALUES (0, gen_random_uuid());
   CREATE TABLE toolpack.containers (number bigint GENERATED ALWAYS AS IDENTITY, id text PRIMARY KEY);
   CREATE TABLE toolpack.images (
     number bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
     id text NOT NULL UNIQUE,
     container_id text NOT NULL REFERENCES toolpack.containers,
     session_id text NOT NULL UNIQUE,
     agent_id text,
     body text NOT NULL
   );
   CREATE INDEX ON toolpack.images (container_id);
   CREATE INDEX ON toolpack.images (agent_id);
   CREATE TABLE toolpack.logs (
     session_id text PRIMARY KEY REFERENCES toolpack.images (session_id) ON DELETE CASCADE,
     image bigint NOT NULL UNIQUE,
     writer bigint NOT NULL DEFAULT 0,
     last_batch uuid,
     records integer NOT NULL DEFAULT 0,
     events bigint NOT NULL DEFAULT 0
   );
   CREATE TABLE toolpack.records (
     image bigint NOT NULL REFERENCES toolpack.images ON DELETE CASCADE,
     seq integer NOT NULL,
     body text NOT NULL,
     PRIMARY KEY (image, seq)
   );
   CREATE TABLE toolpack.events (
     image bigint NOT NULL REFERENCES toolpack.images ON DELETE CASCADE,
     seq bigint NOT NULL,
     position integer,
     at timestamptz NOT NULL DEFAULT now(),
     body text NOT NULL,
     PRIMARY KEY (image, seq)
   );
   CREATE INDEX ON toolpack.events (at);`,
  // Format 2 has new kinds of record, which an older release would misread. Those of format 1 mean what they did.
  'SELECT 1',
  // So has format 3: summaries, and turns that only ask for one.
  'SELECT 1',
  // And format 4: attempts, steering, retries and undo.
  'SELECT 1',
];

/** Brings the tables up to date, in a transaction that nodes take in turn. Resolves to the id of the event feed. */
export async function migrate(query: Query): Promise<string> {
  await query('SELECT pg_advisory_xact_lock($1)', [LOCK]);
  const isMade = (await query("SELECT 1 FROM pg_tables WHERE schemaname = 'toolpack' AND tablename = 'format'")).length;
  const [{ version = 0 } = {}] = isMade ? await query<{ version: number }>('SELECT version FROM toolpack.format') : [];
  if (version > MIGRATIONS.length)
    throw new Error(`its format ${version} is newer than this release's ${MIGRATIONS.length}. Upgrade the package.`);
  for (const migration of MIGRATIONS.slice(version)) await query(migration);
  const [row] = await query<{ feed: string }>('UPDATE toolpack.format SET version = $1 RETURNING feed', [
    MIGRATIONS.length,
  ]);
  return row?.feed ?? '';
}
