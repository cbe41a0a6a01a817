import { randomUUID } from 'node:crypto';
import type { ApprovalRequest, Entry, Run, Session } from 'toolpack-runtime/plugin';
import { fault, messageOf, onAbort, userEntry } from 'toolpack-runtime/plugin';
import { notFound, toErrorData } from '../shared/errors.js';
import type { AgentIds, Decision } from '../shared/records.js';
import type { Attempt } from '../shared/rpc.js';
import type { Conversation, OpenTurn } from './conversation.js';
import { LogWriter } from './log-writer.js';
import { mcpServersOf } from './mcp-servers.js';
import { toApproval } from './messages.js';
import type { AgentServices } from './services.js';
import type { CachedSession } from './session-cache.js';
import { TurnRecorder } from './turn-recorder.js';
import { workspaceOf } from './workspace.js';

const MOST_STARTS = 5;

/** Where a session keeps its running turn, for the taps to find whichever version of this plugin they are from. */
const slotOf = (session: Session): { turn?: Turn } => session.state('agents.turn', () => ({}));

export const turnOf = (run: Run): Turn | undefined => slotOf(run.session).turn;

/** Claims the session's log, and brings the turn to its end, with any that were queued before it. */
export function runTurn(services: AgentServices, agent: AgentIds, turnId: string, attempt: Attempt): Promise<void> {
  const { kernel, store, cache } = services;
  const { sessionId } = agent;
  return cache.use(sessionId, async (cached) => {
    if (!(await cached.read()).open.has(turnId)) return;
    const claim = await store.claim(sessionId, attempt.rank);
    // Only now is it certain that no earlier writer adds to the log.
    const conversation = await cached.read();
    if (!conversation.open.has(turnId)) return;
    const writer = new LogWriter(store, agent, claim, conversation);

    for (const state of [...conversation.open.values()]) {
      const turn = new Turn(services, cached, writer, state);
      if (state.turnId === turnId) return turn.run(attempt.signal);
      if (kernel.use('dispatcher').isLive(sessionId, state.turnId)) await turn.run(attempt.signal);
      else turn.abandon();
    }
  });
}

/** One user message on its way to an answer, from the start or from wherever the log left off. */
class Turn {
  readonly #recorder: TurnRecorder;
  readonly #stop = new AbortController();
  readonly #waiting = new Map<string, (decision: Decision) => void>();

  constructor(
    private readonly services: AgentServices,
    private readonly cached: CachedSession,
    private readonly writer: LogWriter,
    private readonly state: OpenTurn,
  ) {
    this.#recorder = new TurnRecorder(writer, state);
  }

  /** Ends a turn that a crash has left behind, and that nobody has asked for again. */
  abandon(): void {
    this.#recorder.begin();
    this.#recorder.end({ status: 'interrupted' });
  }

  /** `shutdown` leaves the turn without an end, so that it can be carried on. */
  async run(shutdown: AbortSignal): Promise<void> {
    const { writer, state } = this;
    const { store, log } = this.services;
    const listeners = [
      store.watch(this.cached.sessionId, () => void this.#readLog().catch((error) => log.warn(messageOf(error)))),
      ...[shutdown, writer.signal].map((signal) => onAbort(signal, () => this.#stop.abort(signal.reason))),
    ];
    try {
      this.#recorder.begin();
      await writer.flush();
      const entries = entriesToGoOnFrom(await this.#readLog());
      if (entries) await this.#answer(entries);
      this.#recorder.end({ status: 'completed' });
    } catch (error) {
      if (state.isInterrupted) this.#recorder.end({ status: 'interrupted' });
      else if (!shutdown.aborted) this.#recorder.end({ status: 'failed', error: toErrorData(error) });
      else throw shutdown.reason;
    } finally {
      for (const stopListening of listeners) stopListening();
      await writer.flush();
    }
  }

  /** Resolves once the entry is stored, which holds a call back until then. */
  commit(entry: Entry, runId: string): Promise<void> {
    this.#recorder.commit(entry, runId);
    return this.writer.flush();
  }

  /** Puts a question to the clients. It is in the log, so it outlasts any connection. */
  ask(request: ApprovalRequest, signal: AbortSignal): Promise<Decision> {
    const { writer, state } = this;
    const timeoutMs = this.services.config.approvalTimeoutMs;
    const approvalId = `ask_${randomUUID()}`;
    const approval = toApproval(approvalId, request);
    writer.record(state.turnId, { type: 'asked', approval });
    writer.emit('approval_request', approval);

    return new Promise((resolve) => {
      const done = new AbortController();
      const settle = ({ approved, reason }: Omit<Decision, 'approvalId'>): void => {
        done.abort();
        this.#waiting.delete(approvalId);
        writer.emit('approval_resolved', { approvalId, approved, reason });
        resolve({ approvalId, approved, reason });
      };
      const refuse = (reason: string) => (): void => {
        writer.record(state.turnId, { type: 'answered', approvalId, approved: false, reason });
        settle({ approved: false, reason });
      };
      this.#waiting.set(approvalId, settle);
      const timer = setTimeout(refuse(`Nobody answered in ${timeoutMs} ms (agents.approvalTimeoutMs).`), timeoutMs);
      onAbort(done.signal, () => clearTimeout(timer));
      onAbort(done.signal, onAbort(signal, refuse('The run was stopped.')));
    });
  }

  async #answer(entries: readonly Entry[]): Promise<void> {
    const { kernel, store, config } = this.services;
    const { agent } = this.writer;
    const { turnId, context, starts } = this.state;
    if (starts > MOST_STARTS)
      throw fault('TURN_GIVEN_UP', `The turn was cut short ${MOST_STARTS} times. It may be what ends the process.`);
    const [image] = await store.images({ imageId: agent.imageId });
    if (!image) throw notFound('image', agent.imageId);
    const runs = kernel.use('runs');
    this.cached.session ??= runs.openSession({
      id: agent.sessionId,
      workspaceRoot: await workspaceOf(agent.containerId, runs.workspaceRoot, config),
    });

    const { session } = this.cached;
    const { systemPrompt: system, mcpServers } = image.record;
    const settings = { agent, turnId, system, mcpServers: mcpServersOf(mcpServers, config) };
    slotOf(session).turn = this;
    try {
      await runs.start(withContext(session, context), {
        entries,
        settings,
        signal: this.#stop.signal,
        onEvent: (event) => this.#recorder.onEvent(event),
      });
    } finally {
      slotOf(session).turn = undefined;
    }
  }

  /** Acts on the interrupts and answers that clients have written. */
  async #readLog(): Promise<Conversation> {
    const conversation = await this.cached.read();
    if (this.state.isInterrupted) this.#stop.abort();
    for (const decision of conversation.answers.values()) this.#waiting.get(decision.approvalId)?.(decision);
    return conversation;
  }
}

/** Nothing, if the answer was stored and only the turn's end was not. */
function entriesToGoOnFrom({ messages, history }: Conversation): readonly Entry[] | undefined {
  const last = messages.at(-1);
  if (last?.type !== 'entry' || last.entry.role !== 'assistant') return history;
  return last.isStep ? [...history, userEntry('Carry on with what is left of my request.')] : undefined;
}

/** The context is that of the client which sent the message, while all else outlives the turn. */
function withContext(session: Session, context: Session['context']): Session {
  const { id, workspaceRoot } = session;
  return { id, workspaceRoot, context, state: session.state.bind(session), close: session.close.bind(session) };
}
