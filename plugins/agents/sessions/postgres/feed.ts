import type { AgentEvent } from '../../shared/events.js';
import type { Feed, Follower, Following } from '../../shared/store.js';
import { Topics } from '../../shared/topics.js';
import type { Query } from './database.js';

const PAGE = 1000;
const MOST_TOGETHER = 100;

interface Place {
  readonly follower: Follower;
  seq: number;
}

/** A session, and the number that a condition calls `asked.value`. */
type Asked = readonly [sessionId: string, value: number];

interface Row {
  /** Which of the questions it answers, from 1. */
  readonly question: string;
  readonly last: string;
  readonly seq: string | null;
  readonly body: string | null;
}

interface Group {
  readonly asked: Asked[];
  readonly rows: Promise<Row[]>;
}

/** The last number and the events come from one statement, so that they agree. */
const select = (condition: string): string =>
  `SELECT asked.question, logs.events AS last, found.seq, found.body
   FROM unnest($1::text[], $2::bigint[]) WITH ORDINALITY asked (session_id, value, question)
   JOIN toolpack.logs USING (session_id) LEFT JOIN LATERAL
     (SELECT seq, body FROM toolpack.events WHERE image = logs.image AND ${condition}) found ON true
   ORDER BY found.seq`;

/** Events in a table. A notice only says that a session has new ones, so a lost notice loses no event. */
export class PostgresFeed implements Feed {
  readonly #places = new Topics<Place>();
  /** By session: the read under way, and the one that waits behind it. */
  readonly #reads = new Map<string, { current: Promise<void>; next?: Promise<void> }>();
  /** By condition, the questions of this tick, which share a statement. */
  readonly #gathering = new Map<string, Group>();

  constructor(
    readonly id: string,
    private readonly query: Query,
  ) {}

  get followed(): string[] {
    return this.#places.keys();
  }

  async follow(sessionId: string, after: number | undefined, follower: Follower): Promise<Following> {
    const seq = after ?? (await this.#select(sessionId, 'false')).seq;
    const stop = this.#places.add(sessionId, { follower, seq });
    await this.catchUp(sessionId).catch((error: unknown) => {
      stop();
      throw error;
    });
    return { seq, stop };
  }

  since(sessionId: string, position: number): ReturnType<Feed['since']> {
    return this.#select(sessionId, 'position >= asked.value', position);
  }

  catchUp(sessionId: string): Promise<void> {
    const reads = this.#reads.get(sessionId);
    if (!reads) {
      const current = this.#deliver(sessionId).finally(() => this.#reads.delete(sessionId));
      this.#reads.set(sessionId, { current });
      return current;
    }
    // The read under way may have begun before the events in question were written.
    reads.next ??= reads.current.catch(() => {}).then(() => this.catchUp(sessionId));
    return reads.next;
  }

  async #deliver(sessionId: string): Promise<void> {
    for (let places = this.#places.of(sessionId); places.length > 0; ) {
      const from = places.reduce((lowest, { seq }) => Math.min(lowest, seq), Number.POSITIVE_INFINITY);
      const { seq: last, events } = await this.#select(sessionId, `seq > asked.value ORDER BY seq LIMIT ${PAGE}`, from);
      const isAll = events.length < PAGE;
      const stillThere = new Set(this.#places.of(sessionId));
      places = places.filter((place) => stillThere.has(place));
      for (const place of places) advance(place, events, last, isAll);
      if (isAll) return;
    }
  }

  async #select(sessionId: string, condition: string, value = 0): ReturnType<Feed['since']> {
    const open = this.#gathering.get(condition);
    const group = open && open.asked.length < MOST_TOGETHER ? open : this.#gather(condition);
    const number = String(group.asked.push([sessionId, value]));
    const rows = (await group.rows).filter(({ question }) => question === number);
    const events = rows.flatMap(({ seq, body }): AgentEvent[] =>
      body ? [{ ...JSON.parse(body), seq: Number(seq) }] : [],
    );
    return { seq: Number(rows[0]?.last ?? 0), events };
  }

  #gather(condition: string): Group {
    const asked: Asked[] = [];
    const rows = new Promise((resolve) => process.nextTick(resolve)).then(() => {
      this.#gathering.delete(condition);
      return this.query<Row>(select(condition), [asked.map(([id]) => id), asked.map(([, value]) => value)]);
    });
    this.#gathering.set(condition, { asked, rows });
    return { asked, rows };
  }
}

function advance(place: Place, events: readonly AgentEvent[], last: number, isAll: boolean): void {
  for (const event of events) {
    if (event.seq !== place.seq + 1) continue;
    place.seq++;
    place.follower.next(event);
  }
  const hasGap = isAll ? place.seq !== last : place.seq < (events.at(-1)?.seq ?? 0);
  if (!hasGap) return;
  place.seq = last;
  place.follower.skipTo(last);
}
