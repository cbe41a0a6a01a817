import {
  callsOf,
  type Entry,
  interruptedResult,
  type Session,
  type ToolCall,
  type UserEntry,
} from 'toolpack-runtime/plugin';
import type { ErrorData } from '../shared/errors.js';
import type { Approval, Decision, PlanOutline } from '../shared/records.js';
import type { EndRecord, EntryRecord, SessionRecord } from '../shared/store.js';

export interface Utterance extends Omit<EntryRecord, 'type'> {
  readonly turnId: string;
  readonly at: number;
  /** Stands in for a result that never came. */
  readonly isMadeUp?: boolean;
}

/** One message of a conversation. */
export type Said = Utterance | (Pick<Utterance, 'id' | 'turnId' | 'at'> & { readonly error: ErrorData });

export interface OpenTurn {
  readonly turnId: string;
  readonly at: number;
  readonly entry: UserEntry;
  readonly context: Session['context'];
  /** Above 1 for a turn that was cut short and carried on. */
  starts: number;
  isInterrupted: boolean;
}

/** A message that a provider refuses would fail every later turn too. */
const REFUSALS = ['INVALID_REQUEST_ERROR', 'CONTEXT_OVERFLOW'];

/**
 * What a session's log comes to. The recovery promise is kept here: results take their place in call order however
 * they were stored, and a call that has none when its turn ends or starts again is reported as interrupted.
 */
export class Conversation {
  /** Messages are only ever added. */
  readonly said: Said[] = [];
  /** The turns that have not ended, oldest first. */
  readonly open = new Map<string, OpenTurn>();
  readonly ends = new Map<string, EndRecord>();
  /** The questions, the answers and the plan are those of the latest turn. */
  readonly questions = new Map<string, Approval>();
  readonly answers = new Map<string, Decision>();
  plan?: PlanOutline;
  /** False once a call id has come twice, as it may from a custom driver. */
  hasUniqueIds = true;
  readonly #callIds = new Set<string>();
  readonly #history: Entry[] = [];
  #calls: { readonly call: ToolCall; readonly result?: Utterance }[] = [];
  #countBeforeFork = 0;

  get count(): number {
    return this.#countBeforeFork + this.said.length;
  }

  /** What the model is to see. */
  history(): Entry[] {
    return this.#history.slice();
  }

  isAwaiting(callId: string): boolean {
    return this.#calls.some(({ call, result }) => call.id === callId && !result);
  }

  /** A copy to try further records on, without the messages so far. */
  fork(): Conversation {
    const fork = new Conversation();
    for (const turn of this.open.values()) fork.open.set(turn.turnId, { ...turn });
    fork.#calls = [...this.#calls];
    fork.#countBeforeFork = this.count;
    return fork;
  }

  /** Returns the messages that the record adds. */
  add(record: SessionRecord): Said[] {
    const before = this.said.length;
    const { turnId, at } = record;
    const turn = this.open.get(turnId);
    if (turn) this.#advance(turn, record);
    else if (record.type === 'queued' && !this.ends.has(turnId)) {
      const { entry, context } = record;
      this.open.set(turnId, { turnId, at, entry, context, starts: 0, isInterrupted: false });
    }
    const added = this.said.slice(before);
    for (const said of added) if ('entry' in said) this.#history.push(said.entry);
    return added;
  }

  #advance(turn: OpenTurn, record: SessionRecord): void {
    const { turnId, at, entry } = turn;
    switch (record.type) {
      case 'started':
        this.#dropWork(turnId, record.at);
        this.plan = undefined;
        if (turn.starts++ === 0) this.said.push({ id: turnId, turnId, at, entry });
        break;
      case 'entry':
        this.#say(record);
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
      case 'ended':
        this.#end(record);
    }
  }

  #say(utterance: Utterance): void {
    const { entry, turnId, at } = utterance;
    if (entry.role !== 'tool') {
      this.#answerCalls(turnId, at);
      this.said.push(utterance);
      this.#calls = callsOf(entry).map((call) => ({ call }));
      for (const { id } of callsOf(entry)) {
        this.hasUniqueIds &&= id !== '' && !this.#callIds.has(id);
        this.#callIds.add(id);
      }
      return;
    }
    this.#calls = this.#calls.map(({ call, result }) => ({
      call,
      result: result ?? (call.id === entry.callId ? utterance : undefined),
    }));
    for (let [first] = this.#calls; first?.result; [first] = this.#calls) {
      this.said.push(first.result);
      this.#calls.shift();
    }
  }

  #end(record: SessionRecord & EndRecord): void {
    const { turnId, at, error } = record;
    this.#dropWork(turnId, at);
    if (this.said.at(-1)?.id === turnId && REFUSALS.includes(error?.code ?? '')) this.#history.pop();
    if (error) this.said.push({ id: `${turnId}_error`, turnId, at, error });
    this.open.delete(turnId);
    this.ends.set(turnId, record);
  }

  #dropWork(turnId: string, at: number): void {
    this.#answerCalls(turnId, at);
    this.questions.clear();
    this.answers.clear();
  }

  #answerCalls(turnId: string, at: number): void {
    for (const { call, result } of this.#calls.splice(0)) {
      const id = `${turnId}_${this.count}`;
      this.said.push(result ?? { id, turnId, at, entry: interruptedResult(call), isMadeUp: true });
    }
  }
}
