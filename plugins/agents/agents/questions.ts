import { randomUUID } from 'node:crypto';
import { type ApprovalRequest, MAX_TIMER_MS, onAbort } from 'toolpack-runtime/plugin';
import type { Approval, Decision } from '../shared/records.js';
import type { Question } from './conversation.js';
import type { LogWriter } from './log-writer.js';
import { toApproval } from './messages.js';

type Answer = Omit<Decision, 'approvalId'>;

/** A question from before the turn was cut short. */
interface Inherited extends Pick<Question, 'approval' | 'callId'> {
  readonly answer: Promise<Answer>;
}

const STOPPED: Answer = { approved: false, reason: 'The run was stopped.' };

/** The questions of one turn. They are in the log, so they outlast a connection and a process. */
export class Questions {
  readonly #waiting = new Map<string, Pick<Question, 'approval' | 'callId'> & { settle(answer: Answer): void }>();
  readonly #inherited = new Set<Inherited>();

  constructor(
    private readonly writer: LogWriter,
    private readonly turnId: string,
    private readonly timeoutMs: number,
    /** Leaves the questions open for whoever carries the turn on. */
    private readonly shutdown: AbortSignal,
    private readonly onChange: () => unknown,
  ) {}

  get waiting(): Pick<Question, 'approval' | 'callId'>[] {
    return [...this.#waiting.values()];
  }

  /** `callId` is that of the call in the log which the question holds up, if it is about one. */
  ask(request: ApprovalRequest, signal: AbortSignal, callId?: string): Promise<Answer> {
    const approval = { ...toApproval(`ask_${randomUUID()}`, request), expiresAt: Date.now() + this.timeoutMs };
    for (const known of this.#inherited) {
      if (known.callId !== callId || subjectOf(known.approval) !== subjectOf(approval)) continue;
      this.#inherited.delete(known);
      return known.answer;
    }
    this.writer.record(this.turnId, { type: 'asked', approval, callId });
    this.writer.emit('approval_request', approval);
    this.onChange();
    return this.#wait({ approval, callId }, signal);
  }

  /** Takes up the questions of an earlier start. The answer to each holds for the same question, once. */
  inherit(questions: Iterable<Question>, signal: AbortSignal): void {
    for (const { approval, callId, decision, isResolved } of questions) {
      const answer = isResolved && decision ? Promise.resolve(decision) : this.#wait({ approval, callId }, signal);
      this.#inherited.add({ approval, callId, answer });
      if (decision) this.answer(decision);
    }
  }

  /** For clients that came after the questions were first put. */
  repeat(): void {
    for (const { approval } of this.waiting) this.writer.emit('approval_request', { ...approval, isRepeated: true });
  }

  /** The answers to the inherited questions about that call, or without `callId` to those about anything else. */
  inheritedAnswers(callId?: string): Promise<Answer[]> {
    return Promise.all([...this.#inherited].flatMap((known) => (known.callId === callId ? known.answer : [])));
  }

  answer({ approvalId, ...answer }: Decision): void {
    this.#waiting.get(approvalId)?.settle(answer);
  }

  /** Withdraws the questions about a call that has ended, or all. */
  close(callId?: string): void {
    const isMeant = (question: Pick<Question, 'callId'>): boolean => !callId || question.callId === callId;
    for (const known of this.#inherited) if (isMeant(known)) this.#inherited.delete(known);
    for (const question of this.#waiting.values()) if (isMeant(question)) question.settle(STOPPED);
  }

  async #wait({ approval, callId }: Pick<Question, 'approval' | 'callId'>, signal: AbortSignal): Promise<Answer> {
    const { writer, turnId, timeoutMs } = this;
    const { approvalId, expiresAt = 0 } = approval;
    const answer = await new Promise<Answer>((resolve) => {
      const done = new AbortController();
      const settle = ({ approved, reason }: Answer): void => {
        done.abort();
        this.#waiting.delete(approvalId);
        resolve({ approved, reason });
        if (this.shutdown.aborted) return;
        writer.record(turnId, { type: 'resolved', approvalId, approved, reason });
        writer.emit('approval_resolved', { approvalId, approved, reason });
        this.onChange();
      };
      this.#waiting.set(approvalId, { approval, callId, settle });
      const reason = `Nobody answered in ${timeoutMs} ms (agents.approvalTimeoutMs).`;
      // The clock of the machine that asked may have been ahead, and a timer that is too long fires at once.
      const leftMs = Math.min(Math.max(expiresAt - Date.now(), 0), MAX_TIMER_MS);
      const timer = setTimeout(settle, leftMs, { approved: false, reason });
      onAbort(done.signal, () => clearTimeout(timer));
      onAbort(
        done.signal,
        onAbort(signal, () => settle(STOPPED)),
      );
    });
    // Stored first, so that one yes can never serve twice.
    return writer.flush().then(
      () => answer,
      () => STOPPED,
    );
  }
}

/** What the person was shown, without the ids that change when the work is begun again. */
function subjectOf({ kind, question, toolName, input, plan }: Approval): string {
  return JSON.stringify([kind, question, toolName, input, plan?.summary, plan?.steps.map((step) => step.description)]);
}
