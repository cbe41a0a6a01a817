import { CallOrder, callsOf, type Entry, sumUsage, type TokenUsage, type UserEntry } from 'toolpack-runtime/plugin';
import type { Approval, Decision, PlanOutline } from '../shared/records.js';
import type { Bookmark, EndRecord, SessionRecord, SummaryRecord } from '../shared/store.js';
import { interruptedPlan } from './plans.js';

type RecordOf<Type extends SessionRecord['type']> = Extract<SessionRecord, { type: Type }>;

/** A record that clients see as a message: an entry, or the end of a turn that failed. */
export type MessageRecord =
  | (RecordOf<'entry'> & { /** Stands in for a result that never came. */ readonly isMadeUp?: boolean })
  | (RecordOf<'ended'> & Required<Pick<EndRecord, 'error'>>);

export interface OpenTurn extends RecordOf<'queued'> {
  /** Above 1 for a turn that was cut short and carried on. A wait for an answer that was cut short does not count. */
  starts: number;
  isInterrupted: boolean;
  /** By the attempts so far, of all its starts. */
  usage?: TokenUsage;
  /** How many records come before it in the log. */
  readonly position: number;
}

export interface Question extends Pick<RecordOf<'asked'>, 'approval' | 'callId'> {
  readonly decision?: Decision;
  /** Whether the turn has heard the decision. */
  readonly isResolved?: boolean;
}

/** A message that a provider refuses would fail every later turn too. */
const REFUSALS = ['INVALID_REQUEST_ERROR', 'CONTEXT_OVERFLOW'];

/** A summary, an undo or a redo, which the model is not asked to answer. */
export const isChore = ({ compact, restore }: OpenTurn): boolean => compact !== undefined || restore !== undefined;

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
  /** For each message that has steered a turn, that turn. */
  readonly steered = new Map<string, string>();
  /** The last message for the model, if the provider refused it. */
  refused?: UserEntry;
  /** Whether that message has had a whole answer. */
  isAnswered = false;
  /** The questions and the plan are those of the latest turn. */
  questions = new Map<string, Question>();
  plan?: PlanOutline;
  /** Where the last handoff led, if there was one. */
  mode?: string;
  /** The same before the last reply, whose calls still belong to that mode. */
  modeOfLastReply?: string;
  /** The calls of the last reply that are known neither to have run nor to have a result. */
  unbegun = new Set<string>();
  /** How many records of the log it has got to. */
  records: number;
  /** Where it could have been read from, with the same `history`. */
  bookmark?: Bookmark;
  readonly isWhole: boolean;
  /** By turn. */
  readonly #beginnings = new Map<string, Bookmark>();
  #order = new CallOrder();
  /** The records of the entries that `#order` holds back. */
  #held = new Map<Entry, MessageRecord>();
  #countBefore: number;

  /** From a bookmark on, the records of earlier turns are passed over, since those turns are not known to be open. */
  constructor(from?: Bookmark) {
    this.isWhole = !from;
    this.bookmark = from;
    this.records = from?.records ?? 0;
    this.#countBefore = from?.messages ?? 0;
    this.mode = from?.mode;
  }

  get count(): number {
    return this.#countBefore + this.messages.length;
  }

  /** The questions that a client can answer. */
  get approvals(): Approval[] {
    const now = Date.now();
    const questions = [...this.questions.values()];
    return questions.flatMap(({ approval, decision }) =>
      decision || (approval.expiresAt ?? now) < now ? [] : approval,
    );
  }

  /** The questions whose answers have yet to be acted on. Those of format 1 have no `expiresAt`, and end with their process. */
  get unfinished(): Question[] {
    return [...this.questions.values()].filter(
      ({ approval, callId = '', isResolved }) => approval.expiresAt && (!isResolved || this.unbegun.has(callId)),
    );
  }

  /** Whether that message has had its turn, or has been taken into another's. */
  isOver(messageId: string): boolean {
    return this.ends.has(messageId) || this.steered.has(messageId);
  }

  isAwaiting(callId: string): boolean {
    return this.#order.isAwaiting(callId);
  }

  /** A copy to try further records on, without the messages so far. */
  fork(): Conversation {
    const fork = new Conversation();
    for (const turn of this.open.values()) fork.open.set(turn.turnId, { ...turn });
    fork.questions = new Map(this.questions);
    fork.unbegun = new Set(this.unbegun);
    fork.plan = this.plan;
    fork.#order = this.#order.copy();
    fork.#held = new Map(this.#held);
    fork.#countBefore = this.count;
    return fork;
  }

  /** Returns the messages that the record adds. */
  add(record: SessionRecord): MessageRecord[] {
    const before = this.messages.length;
    const turn = this.open.get(record.turnId);
    // Also for a turn from before the bookmark, since the message may have been queued after it.
    if (record.type === 'entry' && record.steers) {
      this.open.delete(record.id);
      this.steered.set(record.id, record.turnId);
    }
    if (record.type === 'summary') this.#summarise(record);
    else if (turn) this.#advance(turn, record);
    else if (record.type === 'queued' && !this.isOver(record.turnId))
      this.open.set(record.turnId, { ...record, position: this.records, starts: 0, isInterrupted: false });
    this.records++;
    return this.messages.slice(before);
  }

  #summarise({ standIns, firstKept }: SummaryRecord): void {
    const kept = this.messages.findLast((message) => message.type === 'entry' && message.id === firstKept);
    const count = kept?.type === 'entry' ? this.history.indexOf(kept.entry) : -1;
    // One that ends before the bookmark has been overtaken by a later one.
    if (!kept || count < 0) return;
    this.history.splice(0, count, ...standIns);
    this.bookmark = this.#beginnings.get(kept.turnId);
  }

  #advance(turn: OpenTurn, record: SessionRecord): void {
    switch (record.type) {
      case 'started':
        this.#start(turn, record);
        break;
      case 'entry':
        this.#addEntry(record);
        break;
      case 'attempted':
        if (record.usage) turn.usage = sumUsage([turn.usage ?? sumUsage([]), record.usage]);
        break;
      case 'began':
        this.unbegun.delete(record.callId);
        break;
      case 'handoff':
        this.mode = record.mode;
        break;
      case 'plan':
        this.plan = record.plan;
        break;
      case 'asked':
        this.questions.set(record.approval.approvalId, record);
        break;
      case 'answered':
      case 'resolved': {
        const question = this.questions.get(record.approvalId);
        const isResolved = record.type === 'resolved';
        if (question && (isResolved || !question.decision))
          this.questions.set(record.approvalId, { ...question, decision: record, isResolved });
        break;
      }
      case 'interrupt':
        turn.isInterrupted = true;
        break;
      case 'ended': {
        const { error } = record;
        this.#closeCalls(record);
        this.questions.clear();
        const isRefused = this.history.at(-1) === turn.entry && REFUSALS.includes(error?.code ?? '');
        if (isRefused) this.history.pop();
        if (!isChore(turn)) {
          this.refused = isRefused ? turn.entry : undefined;
          this.isAnswered = record.status === 'completed' && !record.shortfall && !record.limitReached;
        }
        if (error) this.messages.push({ ...record, error });
        this.open.delete(record.turnId);
        this.ends.set(record.turnId, record);
      }
    }
  }

  #start(turn: OpenTurn, record: RecordOf<'started'>): void {
    const kept = turn.starts > 0 ? this.unfinished : [];
    this.#closeCalls(record, record.resumes);
    this.plan = turn.starts > 0 ? interruptedPlan(this.plan) : undefined;
    this.questions.clear();
    for (const question of kept) {
      const callId = this.unbegun.has(question.callId ?? '') ? question.callId : undefined;
      this.questions.set(question.approval.approvalId, { ...question, callId });
    }
    if (kept.some(({ isResolved }) => !isResolved) || turn.starts++ > 0) return;
    this.#beginnings.set(turn.turnId, { records: turn.position, messages: this.count, mode: this.mode });
    this.#advance(turn, firstMessageOf(turn));
    if (isChore(turn) || turn.isHidden) this.history.pop();
  }

  #addEntry(record: RecordOf<'entry'>): void {
    const { entry } = record;
    if (entry.role === 'tool') this.unbegun.delete(entry.callId);
    else {
      this.#closeCalls(record);
      this.modeOfLastReply = this.mode;
      if (record.notesCalls) for (const { id } of callsOf(entry)) this.unbegun.add(id);
    }
    this.#held.set(entry, record);
    this.#place(entry, record);
  }

  /** Gives the calls without a result one that says whether they may have run. */
  #closeCalls(cause: SessionRecord, keepsUnbegun = false): void {
    const calls = this.#order.awaited.filter(({ id }) => !keepsUnbegun || !this.unbegun.has(id));
    if (calls.length === 0) return;
    const closing = new CallOrder((id) => !this.unbegun.delete(id));
    closing.add({ role: 'assistant', content: calls.map((call) => ({ ...call, type: 'tool_call' })) });
    for (const result of closing.interrupt()) this.#place(result, cause);
  }

  #place(added: Entry, { turnId, at }: SessionRecord): void {
    this.history.push(added);
    for (const entry of this.#order.add(added)) {
      const stored = this.#held.get(entry);
      this.#held.delete(entry);
      this.messages.push(stored ?? { type: 'entry', id: `${turnId}_${this.count}`, turnId, at, entry, isMadeUp: true });
    }
  }
}
