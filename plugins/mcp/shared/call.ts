import type { Progress } from '@modelcontextprotocol/sdk/types.js';
import type { ToolContext } from 'toolpack-runtime/plugin';
import { AbortError, cutText, fault, lineageOf, messageOf, onAbort, untilAborted } from 'toolpack-runtime/plugin';
import type { Caller, Fields, Reply } from './link.js';
import { putQuestion } from './questions.js';

const LONGEST_MESSAGE = 1000;

/** A program may take a tool from its project and call it with a context of its own, or with none. */
export type CallContext = Partial<ToolContext>;

export interface CallSetup {
  readonly server: string;
  /** How long the server may stay silent. */
  readonly requestTimeoutMs: number;
  readonly totalTimeoutMs: number;
}

/** One request in flight: its time limits, its progress and its questions. */
export class Call implements Caller {
  // The SDK never lets go of a signal, and would cancel a finished request when the caller's aborts later.
  readonly #stop = new AbortController();
  readonly #ended = new AbortController();
  readonly #silence: NodeJS.Timeout;
  #openQuestions = 0;

  constructor(
    private readonly setup: CallSetup,
    readonly context: CallContext,
  ) {
    const { server, requestTimeoutMs, totalTimeoutMs } = setup;
    const timeOut = (what: string): void =>
      this.#stop.abort(fault('MCP_TIMEOUT', `The MCP server "${server}" did not ${what}.`));
    // The time that a person takes to answer is not the server's silence.
    this.#silence = setTimeout(
      () => this.#openQuestions === 0 && timeOut(`answer in ${requestTimeoutMs} ms (requestTimeoutMs)`),
      requestTimeoutMs,
    );
    const total = setTimeout(() => timeOut(`finish in ${totalTimeoutMs} ms (totalTimeoutMs)`), totalTimeoutMs);
    const stopListening = onAbort(context.signal, () => this.#stop.abort(new AbortError(context.signal?.reason)));
    onAbort(this.#ended.signal, () => {
      clearTimeout(this.#silence);
      clearTimeout(total);
      stopListening();
    });
  }

  get signal(): AbortSignal {
    return this.#stop.signal;
  }

  progress({ progress, total, message }: Progress): void {
    const { run, callId: id } = this.context;
    if (this.#ended.signal.aborted) return;
    this.#silence.refresh();
    if (!run || id === undefined) return;
    const shown = message && cutText(run.use('secrets').redact(message), LONGEST_MESSAGE);
    run.emit({ type: 'tool_progress', id, progress, total, message: shown });
  }

  ask(question: Fields): Promise<Reply> {
    return Call.askFor([this], question);
  }

  /** Asks a question that belongs to one of `calls`. It holds their time limits, and is withdrawn when all have ended. */
  static async askFor(calls: readonly Call[], question: Fields, withdrawn?: AbortSignal): Promise<Reply> {
    const [first] = calls;
    const run = first?.context.run;
    if (!first || !run) return { action: 'cancel' };
    const closed = new AbortController();
    const closeIfOver = (): unknown => calls.every((call) => call.#ended.signal.aborted) && closed.abort();
    const listeners = [
      onAbort(withdrawn, () => closed.abort()),
      ...calls.map((call) => onAbort(call.#ended.signal, closeIfOver)),
    ];
    for (const call of calls) call.#openQuestions++;

    const { signal } = closed;
    const reply = await untilAborted(putQuestion(first.setup.server, question, run, signal), signal).catch(messageOf);
    for (const stopListening of listeners) stopListening();
    for (const call of calls) {
      call.#openQuestions--;
      if (!call.#ended.signal.aborted) call.#silence.refresh();
    }
    if (signal.aborted) return { action: 'cancel' };
    if (typeof reply !== 'string') return reply;
    first.context.log?.(`The server's question was declined. ${reply}`);
    return { action: 'decline' };
  }

  end(): void {
    this.#ended.abort();
  }
}

/**
 * Before 2026-07-28 a server does not say which call it asks about. So a question is put only if all the calls in
 * flight serve one request, since a guess could show one person's question to another.
 */
export function askForAny(inFlight: ReadonlySet<Call>, question: Fields, withdrawn: AbortSignal): Promise<Reply> {
  const requests = new Set([...inFlight].map(({ context: { run } }) => run && lineageOf(run).at(-1)));
  return Call.askFor(requests.size === 1 ? [...inFlight] : [], question, withdrawn);
}
