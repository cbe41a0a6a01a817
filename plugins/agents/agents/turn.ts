import { randomUUID } from 'node:crypto';
import { type ApprovalRequest, type Entry, fault, onAbort, type RunOptions, userEntry } from 'toolpack-runtime/plugin';
import { toErrorData } from '../shared/errors.js';
import type { Decision } from '../shared/records.js';
import type { Conversation, OpenTurn } from './conversation.js';
import { toApproval } from './messages.js';
import { Narrator } from './narrator.js';
import type { Resident } from './resident.js';
import type { Scribe } from './scribe.js';

const MOST_STARTS = 5;

type StartRun = (options: Pick<RunOptions, 'entries' | 'isSound' | 'signal' | 'onEvent'>) => Promise<unknown>;

/** One user message on its way to an answer, from the start or from wherever the log left off. */
export class Turn {
  readonly #narrator: Narrator;
  readonly #stop = new AbortController();
  readonly #waiting = new Map<string, (decision: Decision) => void>();

  constructor(
    private readonly resident: Resident,
    private readonly scribe: Scribe,
    private readonly state: OpenTurn,
  ) {
    this.#narrator = new Narrator(scribe, state);
  }

  /** Ends a turn that a crash has left behind, and that nobody has asked for again. */
  abandon(): void {
    this.#narrator.begin();
    this.#narrator.end({ status: 'interrupted' });
  }

  /** `shutdown` leaves the turn without an end, so that it can be carried on. */
  async run(startRun: StartRun, shutdown: AbortSignal): Promise<void> {
    const { scribe, state } = this;
    const unlink = [shutdown, scribe.signal].map((signal) => onAbort(signal, () => this.#stop.abort(signal.reason)));
    try {
      this.#narrator.begin();
      await scribe.flush();
      const conversation = await this.heedClients();
      const entries = entriesToGoOnFrom(conversation);
      if (entries && state.starts > MOST_STARTS)
        throw fault('TURN_GIVEN_UP', `The turn was cut short ${MOST_STARTS} times. It may be what ends the process.`);
      if (entries)
        await startRun({
          entries,
          isSound: conversation.hasUniqueIds,
          signal: this.#stop.signal,
          onEvent: (event) => this.#narrator.hear(event),
        });
      this.#narrator.end({ status: 'completed' });
    } catch (error) {
      if (state.isInterrupted) this.#narrator.end({ status: 'interrupted' });
      else if (!shutdown.aborted) this.#narrator.end({ status: 'failed', error: toErrorData(error) });
      else throw shutdown.reason;
    } finally {
      for (const stopListening of unlink) stopListening();
      await scribe.flush();
    }
  }

  /** Resolves once the entry is stored, which holds a call back until then. */
  commit(entry: Entry, runId: string): Promise<void> {
    this.#narrator.commit(entry, runId);
    return this.scribe.flush();
  }

  /** Acts on the interrupts and answers in the log. */
  async heedClients(): Promise<Conversation> {
    const conversation = await this.resident.read();
    if (this.state.isInterrupted) this.#stop.abort();
    for (const decision of conversation.answers.values()) this.#waiting.get(decision.approvalId)?.(decision);
    return conversation;
  }

  /** Puts a question to the clients. It is in the log, so it outlasts any connection. */
  ask(request: ApprovalRequest, signal: AbortSignal, timeoutMs: number): Promise<Decision> {
    const { scribe, state } = this;
    const approvalId = `ask_${randomUUID()}`;
    const approval = toApproval(approvalId, request);
    scribe.record(state.turnId, { type: 'asked', approval });
    scribe.emit('approval_request', approval);

    return new Promise((resolve) => {
      const done = new AbortController();
      const settle = ({ approved, reason }: Omit<Decision, 'approvalId'>): void => {
        done.abort();
        this.#waiting.delete(approvalId);
        scribe.emit('approval_resolved', { approvalId, approved, reason });
        resolve({ approvalId, approved, reason });
      };
      const refuse = (reason: string) => (): void => {
        scribe.record(state.turnId, { type: 'answered', approvalId, approved: false, reason });
        settle({ approved: false, reason });
      };
      this.#waiting.set(approvalId, settle);
      const timer = setTimeout(refuse(`Nobody answered in ${timeoutMs} ms (agents.approvalTimeoutMs).`), timeoutMs);
      onAbort(done.signal, () => clearTimeout(timer));
      onAbort(done.signal, onAbort(signal, refuse('The run was stopped.')));
    });
  }
}

/** Nothing, if the answer was stored and only the turn's end was not. */
function entriesToGoOnFrom(conversation: Conversation): Entry[] | undefined {
  const last = conversation.said.at(-1);
  if (!last || 'error' in last || last.entry.role !== 'assistant') return conversation.history();
  return last.isStep ? [...conversation.history(), userEntry('Carry on with what is left of my request.')] : undefined;
}
