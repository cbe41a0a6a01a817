import { CallOrder, type Entry } from 'toolpack-runtime/plugin';
import type { Approval, Decision, PlanOutline } from '../shared/records.js';
import type { EndRecord, SessionRecord } from '../shared/store.js';

type RecordOf<Type extends SessionRecord['type']> = Extract<SessionRecord, { type: Type }>;

/** A record that clients see as a message: an entry, or the end of a turn that failed. */
export type MessageRecord =
  | (RecordOf<'entry'> & { /** Stands in for a result that never came. */ readonly isMadeUp?: boolean })
  | (RecordOf<'ended'> & Required<Pick<EndRecord, 'error'>>);

export interface OpenTurn extends RecordOf<'queued'> {
  /** Above 1 for a turn that was cut short and carried on. */
  starts: number;
  isInterrupted: boolean;
}

/** A message that a provider refuses would fail every later turn too. */
const REFUSALS = ['INVALID_REQUEST_ERROR', 'CONTEXT_OVERFLOW'];

export function firstMessageOf({ turnId, at, entry }: OpenTurn): MessageRecord {
  return { type: 'entry', id: turnId, turnId, at, entry };
}

/** What a session's log comes to. */
export class Conversation {
  /** What the model is to see, in the order of the log. A run puts the results in call order. */
  readonly history: Entry[] = [];
  /** What clients see, in call order. A call without a result when its turn ends or starts again was interrupted. */
  readonly messages: MessageRecord[] = [];
  /** The turns that have not ended, oldest first. */
  readonly open = new Map<string, OpenTurn>();
  readonly ends = new Map<string, EndRecord>();
  /** The questions, the answers and the plan are those of the latest turn. */
  readonly questions = new Map<string, Approval>();
  readonly answers = new Map<string, Decision>();
  plan?: PlanOutline;
  #order = new CallOrder();
  /** The records of the entries that `#order` holds back. */
  #held = new Map<Entry, MessageRecord>();
  #countBeforeFork = 0;

  get count(): number {
    return this.#countBeforeFork + this.messages.length;
  }

  isAwaiting(callId: string): boolean {
    return this.#order.isAwaiting(callId);
  }

  /** A copy to try further records on, without the messages so far. */
  fork(): Conversation {
    const fork = new Conversation();
    for (const turn of this.open.values()) fork.open.set(turn.turnId, { ...turn });
    fork.#order = this.#order.copy();
    fork.#held = new Map(this.#held);
    fork.#countBeforeFork = this.count;
    return fork;
  }

  /** Returns the messages that the record adds. */
  add(record: SessionRecord): MessageRecord[] {
    const before = this.messages.length;
    const turn = this.open.get(record.turnId);
    if (turn) this.#advance(turn, record);
    else if (record.type === 'queued' && !this.ends.has(record.turnId))
      this.open.set(record.turnId, { ...record, starts: 0, isInterrupted: false });
    return this.messages.slice(before);
  }

  #advance(turn: OpenTurn, record: SessionRecord): void {
    switch (record.type) {
      case 'started':
        this.#dropWork(record);
        this.plan = undefined;
        if (turn.starts++ === 0) this.#advance(turn, firstMessageOf(turn));
        break;
      case 'entry':
        this.history.push(record.entry);
        this.#held.set(record.entry, record);
        this.#addMessages(this.#order.add(record.entry), record);
        break;
      case 'plan':
        this.plan = record.plan;
        break;
      case 'asked':
        this.questions.set(record.approval.approvalId, record.approval);
        break;
      case 'answered':
        if (this.questions.delete(record.approvalId)) this.answers.set(record.approvalId, record);
        break;
      case 'interrupt':
        turn.isInterrupted = true;
        break;
      case 'ended': {
        const { error } = record;
        this.#dropWork(record);
        if (this.history.at(-1) === turn.entry && REFUSALS.includes(error?.code ?? '')) this.history.pop();
        if (error) this.messages.push({ ...record, error });
        this.open.delete(record.turnId);
        this.ends.set(record.turnId, record);
      }
    }
  }

  #dropWork(cause: SessionRecord): void {
    this.#addMessages(this.#order.interrupt(), cause);
    this.#held.clear();
    this.questions.clear();
    this.answers.clear();
  }

  #addMessages(entries: readonly Entry[], { turnId, at }: SessionRecord): void {
    for (const entry of entries) {
      const stored = this.#held.get(entry);
      this.messages.push(stored ?? { type: 'entry', id: `${turnId}_${this.count}`, turnId, at, entry, isMadeUp: true });
    }
    for (const entry of entries) this.#held.delete(entry);
  }
}
