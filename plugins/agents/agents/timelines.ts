import { callsOf, cutText, sumUsage, type TokenUsage, textOf } from 'toolpack-runtime/plugin';
import type { AttemptRecord, EndRecord, EntryRecord, QueuedRecord, SessionRecord } from '../shared/store.js';
import type { Span, Timeline } from '../shared/timeline.js';

type Row = { -readonly [Key in keyof Span]: Span[Key] };

const REQUEST_CHARS = 200;
/** A turn that begins sooner than this has only waited for the store. */
const LEAST_QUEUE_MS = 1000;

/** What a session's log says that each turn did. */
export class Timelines {
  /** How many records of the log it has got to. */
  records = 0;
  readonly #turns = new Map<string, TurnTimeline>();

  add(record: SessionRecord): void {
    this.records++;
    const turn = this.#turns.get(record.turnId);
    if (turn) turn.add(record);
    else if (record.type === 'queued') this.#turns.set(record.turnId, new TurnTimeline(record));
    if (record.type === 'entry' && record.steers) this.#turns.delete(record.id);
  }

  last(count: number): Timeline[] {
    return [...this.#turns.values()].slice(-count).map((turn) => turn.timeline);
  }
}

class TurnTimeline {
  readonly #head: Pick<Timeline, 'turnId' | 'request' | 'startedAt'>;
  readonly #rows: Row[] = [];
  /** The rows that are under way, by the id of their run, call or question. */
  readonly #open = new Map<string, Row>();
  /** The row of the call that each open question holds up. */
  readonly #heldUp = new Map<string, Row | undefined>();
  readonly #answered = new Set<Row>();
  #lastAt: number;
  #hasStarted = false;
  #hasAttempts = false;
  #restart?: Row;
  #end?: EndRecord;

  constructor({ turnId, at, entry }: QueuedRecord & SessionRecord) {
    this.#head = { turnId, request: cutText(textOf(entry), REQUEST_CHARS), startedAt: at };
    this.#lastAt = at;
  }

  get timeline(): Timeline {
    const { status, limitReached, shortfall, error } = this.#end ?? {};
    const duration = this.#lastAt - this.#head.startedAt;
    const spans = this.#rows.toSorted((a, b) => a.startedAt - b.startedAt);
    const ending = { status, limitReached, shortfall, error: error?.message };
    return { ...this.#head, ...ending, duration, usage: this.#usage, spans };
  }

  get #usage(): TokenUsage {
    return sumUsage(this.#rows.flatMap(({ usage }) => usage ?? []));
  }

  add(record: SessionRecord): void {
    if (this.#end) return;
    const { at } = record;
    switch (record.type) {
      case 'started':
        this.#start(at);
        break;
      case 'attempt':
      case 'attempted':
      case 'waiting':
        this.#addAttempt(record, at);
        break;
      case 'entry':
        this.#addEntry(record, at);
        break;
      case 'asked': {
        const { approvalId, question } = record.approval;
        this.#begin(approvalId, { kind: 'wait', name: 'approval', startedAt: at, detail: question });
        this.#heldUp.set(approvalId, this.#open.get(record.callId ?? ''));
        break;
      }
      case 'resolved': {
        const call = this.#heldUp.get(record.approvalId);
        this.#finish(record.approvalId, at);
        if (call) this.#answered.add(Object.assign(call, { startedAt: at }));
        break;
      }
      case 'ended': {
        // A turn that nobody carried on had ended with its process, however much later that was written down.
        const unused = this.#rows.at(-1) === this.#restart ? this.#rows.pop() : undefined;
        this.#lastAt = unused?.startedAt ?? at;
        this.#addRest(record);
        this.#end = record;
        return;
      }
      // The others are written by clients, or take no time.
      default:
        return;
    }
    this.#lastAt = at;
  }

  #start(at: number): void {
    const wait = { kind: 'wait', startedAt: this.#lastAt, duration: at - this.#lastAt } as const;
    const unended = [...this.#open.values()];
    if (!this.#hasStarted) {
      if (wait.duration >= LEAST_QUEUE_MS) this.#rows.push({ ...wait, name: 'queue' });
    } else if (!unended.some(({ kind, name }) => kind === 'wait' && name === 'approval')) {
      this.#restart = { ...wait, name: 'restart' };
      this.#rows.push(this.#restart);
    }
    // How long it had run, and what it had used, went with its process.
    for (const row of unended) if (row.kind === 'model') row.ending = 'aborted';
    this.#hasStarted = true;
  }

  #addAttempt(record: AttemptRecord, startedAt: number): void {
    const { runId } = record;
    this.#hasAttempts = true;
    const row = this.#finish(runId, startedAt);
    if (record.type === 'attempt')
      this.#begin(runId, { kind: 'model', name: record.model, purpose: record.purpose, startedAt });
    else if (record.type === 'waiting')
      this.#begin(runId, { kind: 'wait', name: 'retry', startedAt, detail: record.reason });
    else if (row?.kind === 'model')
      Object.assign(row, { ending: record.ending, usage: record.usage, detail: record.error });
  }

  #addEntry({ entry, usage, duration, failure, exitCode }: EntryRecord, at: number): void {
    if (entry.role === 'tool') {
      const row = this.#open.get(entry.callId);
      if (!row || !this.#open.delete(entry.callId)) return;
      // Its own time, without the waits for earlier calls and for an answer.
      if (duration !== undefined) {
        row.duration = this.#answered.has(row) ? at - row.startedAt : duration;
        row.startedAt = at - row.duration;
      }
      Object.assign(row, { ending: failure ?? (entry.isError ? 'failed' : undefined), exitCode });
    } else if (entry.role === 'assistant') {
      // Before format 4, and in a platform's store, a reply is all that is known of its attempt.
      if (!this.#hasAttempts)
        this.#rows.push({ kind: 'model', name: entry.model ?? '', startedAt: at - (duration ?? 0), duration, usage });
      for (const { id, name } of callsOf(entry)) this.#begin(id, { kind: 'tool', name, startedAt: at });
    }
  }

  /** Closes what is still under way, and gives a row to the tokens that have none. */
  #addRest({ usage: total }: EndRecord): void {
    for (const row of this.#open.values()) if (row.kind !== 'wait') row.ending = 'aborted';
    const usage = total && without(total, this.#usage);
    if (usage && usage.inputTokens + usage.outputTokens > 0)
      this.#rows.push({ kind: 'model', name: '', purpose: 'other', startedAt: this.#lastAt, usage });
  }

  #begin(id: string, row: Row): void {
    this.#rows.push(row);
    this.#open.set(id, row);
  }

  #finish(id: string, at: number): Row | undefined {
    const row = this.#open.get(id);
    this.#open.delete(id);
    return row && Object.assign(row, { duration: at - row.startedAt });
  }
}

function without(total: TokenUsage, part: TokenUsage): TokenUsage {
  const rest = Object.entries(total).map(([key, count]) => [key, count - (part[key as keyof TokenUsage] ?? 0)]);
  return Object.fromEntries(rest);
}
