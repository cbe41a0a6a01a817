import { getHeapStatistics } from 'node:v8';
import pLimit, { type LimitFunction } from 'p-limit';
import type { Session } from 'toolpack-runtime/plugin';
import type { SessionStore } from '../shared/store.js';
import { Conversation } from './conversation.js';
import { LogReader } from './log-reader.js';
import { Timelines } from './timelines.js';

/** The part of a session that is in this process's memory. All of it can be made again from the store. */
export class CachedSession {
  /** For work that reads the log and then adds to it. */
  readonly exclusively: LimitFunction = pLimit(1);
  /** Holds what the tools keep between turns. Opened by the first turn. */
  session?: Session;
  /** By turn, the fields of its context that cannot be stored. */
  readonly liveContexts = new Map<string, Session['context']>();
  users = 0;
  #recent?: LogReader<Conversation>;
  #whole?: LogReader<Conversation>;
  #timelines?: LogReader<Timelines>;

  constructor(
    private readonly store: SessionStore,
    readonly sessionId: string,
  ) {}

  /** The conversation up to now. Its messages and ended turns may go back only as far as its last summary. */
  async read(): Promise<Conversation> {
    return (await this.#reader()).read();
  }

  async readWhole(): Promise<Conversation> {
    const recent = await this.#reader();
    this.#whole ??= recent.value.isWhole ? recent : new LogReader(this.store, this.sessionId, new Conversation());
    return this.#whole.read();
  }

  readTimelines(): Promise<Timelines> {
    this.#timelines ??= new LogReader(this.store, this.sessionId, new Timelines());
    return this.#timelines.read();
  }

  async #reader(): Promise<LogReader<Conversation>> {
    const { store, sessionId } = this;
    const [image] = this.#recent ? [] : await store.images({ sessionId });
    this.#recent ??= new LogReader(store, sessionId, new Conversation(image?.bookmark));
    return this.#recent;
  }
}

const MOST_ONLY_READ = 200;

/** The sessions in memory. One leaves when it has not been used for `idleMs`, or sooner if it was only read. */
export class SessionCache {
  readonly #all = new Map<string, { cached: CachedSession; timer: NodeJS.Timeout }>();
  /** Those that hold nothing but a copy of the log, least recently used first. */
  readonly #onlyRead = new Set<string>();

  constructor(
    private readonly store: SessionStore,
    private readonly idleMs: number,
  ) {}

  async use<Value>(sessionId: string, work: (cached: CachedSession) => Promise<Value>): Promise<Value> {
    const { cached, timer } = this.#all.get(sessionId) ?? this.#add(sessionId);
    cached.users++;
    this.#onlyRead.delete(sessionId);
    try {
      return await work(cached);
    } finally {
      cached.users--;
      if (this.#all.get(sessionId)?.cached === cached) {
        timer.refresh();
        if (cached.users === 0 && !cached.session && cached.liveContexts.size === 0) this.#makeRoom(sessionId);
        // A turn that began just as it was evicted may have started more.
      } else if (cached.users === 0) await cached.session?.close();
    }
  }

  read(sessionId: string): Promise<Conversation> {
    return this.use(sessionId, (cached) => cached.read());
  }

  readWhole(sessionId: string): Promise<Conversation> {
    return this.use(sessionId, (cached) => cached.readWhole());
  }

  /** Ends what the session's tools have started. */
  async evict(sessionId: string): Promise<void> {
    const { cached, timer } = this.#all.get(sessionId) ?? {};
    this.#all.delete(sessionId);
    this.#onlyRead.delete(sessionId);
    clearTimeout(timer);
    await cached?.session?.close();
  }

  async evictAll(): Promise<void> {
    await Promise.all([...this.#all.keys()].map((sessionId) => this.evict(sessionId)));
  }

  #makeRoom(newest: string): void {
    const { used_heap_size: used, heap_size_limit: limit } = getHeapStatistics();
    const ids = [...this.#onlyRead.add(newest)];
    for (const sessionId of ids.slice(0, used > limit / 2 ? -1 : -MOST_ONLY_READ)) void this.evict(sessionId);
  }

  #add(sessionId: string): { cached: CachedSession; timer: NodeJS.Timeout } {
    const cached = new CachedSession(this.store, sessionId);
    const timer = setTimeout(() => cached.users === 0 && this.evict(sessionId), this.idleMs).unref();
    this.#all.set(sessionId, { cached, timer });
    return { cached, timer };
  }
}
