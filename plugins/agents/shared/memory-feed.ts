import { randomUUID } from 'node:crypto';
import type { AgentEvent } from './events.js';
import type { Feed, Follower, Following } from './store.js';
import { Topics } from './topics.js';

const ENVELOPE_BYTES = 250;

/** Keeps events in two generations. When the newer is full the older is dropped, so that no event needs a timer. */
export class MemoryFeed implements Feed {
  readonly id: string = randomUUID();
  readonly #followers = new Topics<Follower>();
  readonly #lastSeq = new Map<string, number>();
  #older = new Map<string, AgentEvent[]>();
  #newer = new Map<string, AgentEvent[]>();
  #newerBytes = 0;

  constructor(private readonly maxBytes: number) {}

  publish(sessionId: string, events: readonly AgentEvent[] = []): void {
    const followers = this.#followers.of(sessionId);
    for (const event of events) {
      const seq = (this.#lastSeq.get(sessionId) ?? 0) + 1;
      this.#lastSeq.set(sessionId, seq);
      this.#keep(sessionId, Object.assign(event, { seq }));
      for (const follower of followers) follower.next(event);
    }
  }

  forget(sessionId: string): void {
    for (const map of [this.#lastSeq, this.#older, this.#newer]) map.delete(sessionId);
  }

  async follow(sessionId: string, after: number | undefined, follower: Follower): Promise<Following> {
    const last = this.#lastSeq.get(sessionId) ?? 0;
    const seq = after ?? last;
    const missed = seq === last ? [] : this.#kept(sessionId).filter((event) => event.seq > seq);
    if (seq + missed.length === last) for (const event of missed) follower.next(event);
    else follower.skipTo(last);
    return { seq, stop: this.#followers.add(sessionId, follower) };
  }

  async catchUp(): Promise<void> {}

  async since(sessionId: string, position: number): ReturnType<Feed['since']> {
    const events = this.#kept(sessionId).filter((event) => (event.position ?? -1) >= position);
    return { seq: this.#lastSeq.get(sessionId) ?? 0, events };
  }

  #kept(sessionId: string): AgentEvent[] {
    return [...(this.#older.get(sessionId) ?? []), ...(this.#newer.get(sessionId) ?? [])];
  }

  #keep(sessionId: string, event: AgentEvent): void {
    const kept = this.#newer.get(sessionId);
    if (kept) kept.push(event);
    else this.#newer.set(sessionId, [event]);
    this.#newerBytes += ENVELOPE_BYTES + ('text' in event.data ? event.data.text : JSON.stringify(event.data)).length;
    if (this.#newerBytes > this.maxBytes / 2)
      [this.#older, this.#newer, this.#newerBytes] = [this.#newer, new Map(), 0];
  }
}
