import { randomUUID } from 'node:crypto';
import { fault, messageOf } from 'toolpack-runtime/plugin';
import { notFound, superseded } from '../../shared/errors.js';
import type { Batch, ImageFilter, SessionRecord, SessionStore, StoredImage } from '../../shared/store.js';
import { Topics } from '../../shared/topics.js';
import { Database, type Query } from './database.js';
import { PostgresFeed } from './feed.js';
import { migrate } from './migrations.js';

const CHANNEL = 'toolpack';
const PAGE = 200;
const EVENTS_KEPT = '10 minutes';
const PRUNE_MS = 60_000;

/** What a notice begins with, before the session's id. */
const [EVENTS, COMMANDS] = ['e', 'c'];

// The lock on the log's row puts the writes of a session in one order. `last_batch` makes a repeated write do nothing.
const WRITE = `
  WITH log AS (
    UPDATE toolpack.logs
    SET records = records + cardinality($4::text[]), events = events + cardinality($5::text[]),
        last_batch = CASE WHEN $2::bigint IS NULL THEN last_batch ELSE $3::uuid END
    WHERE session_id = $1 AND writer = coalesce($2, writer) AND last_batch IS DISTINCT FROM $3
    RETURNING image, records - cardinality($4::text[]) AS records, events - cardinality($5::text[]) AS events
  ), new_records AS (
    INSERT INTO toolpack.records
    SELECT image, records + n, body FROM log, unnest($4::text[]) WITH ORDINALITY AS given (body, n)
  ), new_events AS (
    INSERT INTO toolpack.events (image, seq, position, body)
    SELECT image, events + n, position, body FROM log, unnest($5::text[], $6::integer[]) WITH ORDINALITY AS given (body, position, n)
  )
  SELECT pg_notify('${CHANNEL}', $7) FROM log`;

export class PostgresStore implements SessionStore {
  readonly feed: PostgresFeed;
  readonly #watchers = new Topics<() => void>();
  readonly #query: Query;
  #pruning?: NodeJS.Timeout;

  constructor(
    private readonly database: Database,
    feedId: string,
    private readonly warn: (message: string) => void,
  ) {
    this.#query = database.query;
    this.feed = new PostgresFeed(feedId, database.query);
  }

  static async open(url: string, warn: (message: string) => void): Promise<PostgresStore> {
    const database = new Database(url);
    try {
      const store = new PostgresStore(database, await database.transaction(migrate), warn);
      await store.#start();
      return store;
    } catch (error) {
      await database.close();
      const { host = '', pathname = '' } = URL.parse(url) ?? {};
      const problem = `The PostgreSQL database ${host}${pathname} cannot be used: ${messageOf(error)}`;
      throw fault('STORE_UNUSABLE', problem, error);
    }
  }

  async #start(): Promise<void> {
    const onResume = (): void => {
      for (const sessionId of new Set([...this.feed.followed, ...this.#watchers.keys()]))
        this.#hear(COMMANDS + sessionId);
    };
    await this.database.listen(CHANNEL, (notice) => this.#hear(notice), onResume);
    const prune = `DELETE FROM toolpack.events WHERE at < now() - interval '${EVENTS_KEPT}'`;
    this.#pruning = setInterval(
      () => this.#query(prune).catch((error) => this.warn(messageOf(error))),
      PRUNE_MS,
    ).unref();
  }

  get isStuck(): boolean {
    return this.database.isStuck;
  }

  close(): Promise<void> {
    clearInterval(this.#pruning);
    return this.database.close();
  }

  async addContainer(containerId: string): Promise<void> {
    await this.#query('INSERT INTO toolpack.containers (id) VALUES ($1) ON CONFLICT DO NOTHING', [containerId]);
  }

  async containers(among?: readonly string[]): Promise<string[]> {
    const select = 'SELECT id FROM toolpack.containers WHERE $1::text[] IS NULL OR id = ANY ($1) ORDER BY number';
    return (await this.#query<{ id: string }>(select, [among])).map(({ id }) => id);
  }

  async addImage(image: StoredImage): Promise<void> {
    const { imageId, containerId, sessionId } = image.record;
    await this.addContainer(containerId);
    await this.#query(
      `WITH image AS (
         INSERT INTO toolpack.images (id, container_id, session_id, agent_id, body) VALUES ($1, $2, $3, $4, $5)
         ON CONFLICT DO NOTHING RETURNING session_id, number
       ) INSERT INTO toolpack.logs (session_id, image) SELECT * FROM image`,
      [imageId, containerId, sessionId, image.agent?.agentId, JSON.stringify(image)],
    );
  }

  async images({ imageId, sessionId, agentId, containerIds }: ImageFilter): Promise<StoredImage[]> {
    return parsed(
      await this.#query(
        `SELECT body FROM toolpack.images
         WHERE ($1::text IS NULL OR id = $1) AND ($2::text IS NULL OR session_id = $2)
           AND ($3::text IS NULL OR agent_id = $3) AND ($4::text[] IS NULL OR container_id = ANY ($4))
         ORDER BY number`,
        [imageId, sessionId, agentId, containerIds],
      ),
    );
  }

  updateImage(imageId: string, change: (image: StoredImage) => StoredImage): Promise<StoredImage | undefined> {
    return this.database.transaction(async (query) => {
      const rows = await query('SELECT body FROM toolpack.images WHERE id = $1 FOR NO KEY UPDATE', [imageId]);
      const [image] = parsed<StoredImage>(rows).map(change);
      const update = 'UPDATE toolpack.images SET agent_id = $1, body = $2 WHERE id = $3';
      if (image) await query(update, [image.agent?.agentId, JSON.stringify(image), imageId]);
      return image;
    });
  }

  async deleteImage(imageId: string): Promise<void> {
    await this.#query(`DELETE FROM toolpack.images WHERE id = $1 RETURNING pg_notify('${CHANNEL}', $2 || session_id)`, [
      imageId,
      COMMANDS,
    ]);
  }

  async read(sessionId: string, count: number): Promise<SessionRecord[]> {
    return parsed(
      await this.#query(
        `SELECT body FROM toolpack.records
         WHERE image = (SELECT image FROM toolpack.logs WHERE session_id = $1) AND seq > $2 ORDER BY seq LIMIT ${PAGE}`,
        [sessionId, count],
      ),
    );
  }

  async claim(sessionId: string, rank?: number): Promise<number> {
    const [log] = await this.#query<{ writer: string }>(
      'UPDATE toolpack.logs SET writer = greatest(writer, coalesce($2, writer + 1)) WHERE session_id = $1 RETURNING writer',
      [sessionId, rank],
    );
    if (!log) throw notFound('session', sessionId);
    if (rank !== undefined && Number(log.writer) !== rank) throw superseded();
    return Number(log.writer);
  }

  async write(sessionId: string, { records = [], events = [] }: Batch, writer?: number): Promise<void> {
    const batchId = randomUUID();
    const notice = (writer === undefined && records.length > 0 ? COMMANDS : EVENTS) + sessionId;
    const [bodies, eventBodies] = [records, events].map((items) => items.map((item) => JSON.stringify(item)));
    const positions = events.map(({ position }) => position);
    const written = await this.#query(WRITE, [sessionId, writer, batchId, bodies, eventBodies, positions, notice]);
    if (written.length > 0) return;
    const check = 'SELECT 1 FROM toolpack.logs WHERE session_id = $1 AND last_batch = $2';
    if ((await this.#query(check, [sessionId, batchId])).length === 0)
      throw writer === undefined ? notFound('session', sessionId) : superseded();
  }

  watch(sessionId: string, listener: () => void): () => void {
    return this.#watchers.add(sessionId, listener);
  }

  #hear(notice: string): void {
    const sessionId = notice.slice(1);
    if (notice.startsWith(COMMANDS)) for (const wake of this.#watchers.of(sessionId)) wake();
    this.feed.catchUp(sessionId).catch((error: unknown) => this.warn(messageOf(error)));
  }
}

const parsed = <Value>(rows: readonly { body: string }[]): Value[] => rows.map(({ body }) => JSON.parse(body));
