import type { Database, Statement } from 'better-sqlite3';
import { notFound, superseded } from '../../shared/errors.js';
import { MemoryFeed } from '../../shared/memory-feed.js';
import type { Batch, ImageFilter, SessionRecord, SessionStore, StoredImage } from '../../shared/store.js';
import { Topics } from '../../shared/topics.js';
import { LOCK_WAIT_MS, openDatabase } from './file.js';
import { Writes } from './writes.js';

const PAGE_CHARS = 4_000_000;
const AMONG = 'IN (SELECT value FROM json_each(?))';

export class SqliteStore implements SessionStore {
  readonly #statements = new Map<string, Statement>();
  readonly #watchers = new Topics<() => void>();
  readonly #atomically: <Value>(work: () => Value) => Promise<Value>;

  constructor(
    private readonly database: Database,
    readonly feed: MemoryFeed,
  ) {
    const [writes, { immediate }] = [new Writes(), database.transaction((work: () => unknown) => work())];
    const withoutWaiting = <Value>(work: () => Value): Value => {
      // Reads keep SQLite's own patience. In WAL mode they need it only while another process recovers the log.
      database.exec('PRAGMA busy_timeout = 0');
      try {
        return immediate(work) as Value;
      } finally {
        database.exec(`PRAGMA busy_timeout = ${LOCK_WAIT_MS}`);
      }
    };
    this.#atomically = (work) => writes.make(() => withoutWaiting(work));
  }

  static async open(dataPath: string, cwd: string, replayBytes: number): Promise<SqliteStore> {
    return new SqliteStore(await openDatabase(dataPath, cwd), new MemoryFeed(replayBytes));
  }

  async close(): Promise<void> {
    this.database.close();
  }

  async addContainer(containerId: string): Promise<void> {
    await this.#atomically(() => this.#sql('INSERT OR IGNORE INTO containers (id) VALUES (?)').run(containerId));
  }

  async containers(among?: readonly string[]): Promise<string[]> {
    if (!among) return this.#column('SELECT id FROM containers ORDER BY number');
    return this.#column(`SELECT id FROM containers WHERE id ${AMONG} ORDER BY number`, JSON.stringify(among));
  }

  async addImage(image: StoredImage): Promise<void> {
    const { imageId, containerId, sessionId } = image.record;
    await this.addContainer(containerId);
    const insert = 'INSERT OR IGNORE INTO images (id, container_id, session_id, agent_id, body) VALUES (?, ?, ?, ?, ?)';
    await this.#atomically(() =>
      this.#sql(insert).run(imageId, containerId, sessionId, image.agent?.agentId, JSON.stringify(image)),
    );
  }

  async images(filter: ImageFilter): Promise<StoredImage[]> {
    return this.#images(filter);
  }

  async updateImage(imageId: string, change: (image: StoredImage) => StoredImage): Promise<StoredImage | undefined> {
    return this.#atomically(() => {
      const [image] = this.#images({ imageId }).map(change);
      const update = this.#sql('UPDATE images SET agent_id = ?, body = ? WHERE id = ?');
      if (image) update.run(image.agent?.agentId, JSON.stringify(image), imageId);
      return image;
    });
  }

  async deleteImage(imageId: string): Promise<void> {
    const [sessionId] = await this.#atomically(() =>
      this.#column('DELETE FROM images WHERE id = ? RETURNING session_id', imageId),
    );
    if (sessionId) this.feed.forget(sessionId);
  }

  async read(sessionId: string, count: number): Promise<SessionRecord[]> {
    const bodies = this.#sql(
      'SELECT body FROM records WHERE image = (SELECT number FROM images WHERE session_id = ?) AND seq > ? ORDER BY seq',
    ).pluck();
    const page: SessionRecord[] = [];
    let chars = 0;
    for (const body of bodies.iterate(sessionId, count) as Iterable<string>) {
      page.push(JSON.parse(body));
      chars += body.length;
      if (chars > PAGE_CHARS) break;
    }
    return page;
  }

  async claim(sessionId: string, rank?: number): Promise<number> {
    const claim =
      'UPDATE images SET writer = max(writer, coalesce(?, writer + 1)) WHERE session_id = ? RETURNING writer';
    const [writer] = await this.#atomically(() => this.#column<number>(claim, rank, sessionId));
    if (writer === undefined) throw notFound('session', sessionId);
    if ((rank ?? writer) !== writer) throw superseded();
    return writer;
  }

  async write(sessionId: string, { records = [], events }: Batch, writer?: number): Promise<void> {
    if (records.length > 0) await this.#atomically(() => this.#append(sessionId, records, writer));
    this.feed.publish(sessionId, events);
    if (records.length > 0 && writer === undefined) for (const wake of this.#watchers.of(sessionId)) wake();
  }

  watch(sessionId: string, listener: () => void): () => void {
    return this.#watchers.add(sessionId, listener);
  }

  #append(sessionId: string, records: readonly SessionRecord[], writer?: number): void {
    const [image] = this.#column<number>(
      'SELECT number FROM images WHERE session_id = ? AND writer = coalesce(?, writer)',
      sessionId,
      writer,
    );
    if (image === undefined) throw writer === undefined ? notFound('session', sessionId) : superseded();
    const insert = this.#sql(
      'INSERT INTO records SELECT :image, coalesce(max(seq), 0) + 1, :body FROM records WHERE image = :image',
    );
    for (const record of records) insert.run({ image, body: JSON.stringify(record) });
  }

  #images({ imageId, sessionId, agentId, containerIds }: ImageFilter): StoredImage[] {
    const conditions = Object.entries({
      'id = ?': imageId,
      'session_id = ?': sessionId,
      'agent_id = ?': agentId,
      [`container_id ${AMONG}`]: containerIds && JSON.stringify(containerIds),
    }).filter(([, value]) => value !== undefined);
    const where = conditions.map(([condition]) => condition).join(' AND ') || 'TRUE';
    const values = conditions.map(([, value]) => value);
    return this.#column(`SELECT body FROM images WHERE ${where} ORDER BY number`, ...values).map((body) =>
      JSON.parse(body),
    );
  }

  #column<Value = string>(sql: string, ...values: unknown[]): Value[] {
    return this.#sql(sql)
      .pluck()
      .all(...values) as Value[];
  }

  #sql(sql: string): Statement {
    const statement = this.#statements.get(sql) ?? this.database.prepare(sql);
    this.#statements.set(sql, statement);
    return statement;
  }
}
