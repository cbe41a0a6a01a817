import type { Session } from 'toolpack-runtime/plugin';

const MOST_SESSIONS = 1000;

interface Named {
  readonly session: Session;
  readonly work: Set<Promise<unknown>>;
}

/** The sessions that requests name. Past the limit, the one that has been idle longest is closed. */
export class NamedSessions {
  /** The most recently used is last. */
  readonly #open = new Map<string, Named>();
  readonly #closing = new Set<Promise<void>>();

  constructor(private readonly openSession: (id: string) => Session) {}

  use<Value>(name: string, work: (session: Session) => Promise<Value>): Promise<Value> {
    const named = this.#open.get(name) ?? { session: this.openSession(name), work: new Set() };
    this.#open.delete(name);
    this.#open.set(name, named);
    const working = work(named.session).finally(() => {
      named.work.delete(working);
      this.#trim();
    });
    named.work.add(working);
    return working;
  }

  /** Waits for the session's requests. One that names it from now on gets a new session. */
  async close(name: string): Promise<void> {
    const named = this.#open.get(name);
    if (!named) return;
    this.#open.delete(name);
    const closing = Promise.allSettled(named.work).then(() => named.session.close());
    this.#closing.add(closing);
    await closing;
    this.#closing.delete(closing);
  }

  async closeAll(): Promise<void> {
    await Promise.all([...this.#closing, ...[...this.#open.keys()].map((name) => this.close(name))]);
  }

  #trim(): void {
    for (const [name, { work }] of this.#open) {
      if (this.#open.size <= MOST_SESSIONS) return;
      if (work.size === 0) void this.close(name);
    }
  }
}
