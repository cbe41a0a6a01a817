import type {
  ApprovalAnswer,
  ApprovalRequest,
  Denial,
  Entry,
  Run,
  RunEvent,
  RunEvents,
  RunOutcome,
  Session,
  Undone,
} from 'toolpack-runtime/plugin';
import { callsOf, copy, fault, messageOf, onAbort, refusalIn, storedState, userEntry } from 'toolpack-runtime/plugin';
import { notFound, toErrorData } from '../shared/errors.js';
import type { AgentIds } from '../shared/records.js';
import type { Attempt } from '../shared/rpc.js';
import type { EntryRecord } from '../shared/store.js';
import { attemptIn } from './attempts.js';
import type { Conversation, MessageRecord, OpenTurn } from './conversation.js';
import { ImageKeeper } from './image-keeper.js';
import { contextOf } from './live-context.js';
import { LogWriter } from './log-writer.js';
import { mcpServersOf } from './mcp-servers.js';
import { Questions } from './questions.js';
import { restore } from './restore.js';
import type { AgentServices } from './services.js';
import type { CachedSession } from './session-cache.js';
import { Steering } from './steering.js';
import { TurnRecorder } from './turn-recorder.js';
import { workspaceOf } from './workspace.js';

const MOST_STARTS = 5;
const DECLINED = 'The user sent a new message instead of approving it.';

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
      // An earlier turn may have taken it in.
      if (!writer.conversation.open.has(state.turnId)) {
        if (state.turnId === turnId) return;
        continue;
      }
      const turn = new Turn(services, cached, writer, state, attempt.signal);
      if (state.turnId === turnId) return turn.run();
      if (kernel.use('dispatcher').isLive(sessionId, state.turnId)) await turn.run();
      else turn.abandon();
    }
  });
}

/** One user message on its way to an answer, from the start or from wherever the log left off. */
class Turn {
  readonly #recorder: TurnRecorder;
  readonly #questions: Questions;
  readonly #image: ImageKeeper;
  readonly #steering: Steering;
  readonly #stop = new AbortController();
  /** The conversation that the run was started on, and that run's first entry. */
  #given?: { readonly conversation: Conversation; readonly first?: Entry };
  #undone?: Undone;

  constructor(
    private readonly services: AgentServices,
    private readonly cached: CachedSession,
    private readonly writer: LogWriter,
    private readonly state: OpenTurn,
    /** Leaves the turn without an end, so that it can be carried on. */
    private readonly shutdown: AbortSignal,
  ) {
    this.#image = new ImageKeeper(services, cached, writer);
    this.#questions = new Questions(writer, state.turnId, services.config.approvalTimeoutMs, shutdown, () =>
      this.#image.noteActivity(),
    );
    this.#recorder = new TurnRecorder(writer, state, (callId) => this.#questions.close(callId));
    this.#steering = new Steering(writer, this.#recorder, state);
  }

  /** Ends a turn that a crash has left behind, and that nobody has asked for again. */
  abandon(): void {
    this.#recorder.begin();
    this.#end({ status: 'interrupted' });
  }

  async run(): Promise<void> {
    const { writer, state, shutdown } = this;
    const listeners = [
      this.services.store.watch(this.cached.sessionId, () => this.#heedClients()),
      ...[shutdown, writer.signal].map((signal) => onAbort(signal, () => this.#stop.abort(signal.reason))),
    ];
    try {
      const resume = canResume(writer.conversation, (await this.cached.read()).history);
      this.#recorder.begin(resume);
      await writer.flush();
      this.#questions.inherit((await this.cached.read()).questions.values(), this.#stop.signal);
      const conversation = await this.#readLog();
      this.#questions.repeat();
      // What these were about has to be begun again, which is pointless before there is an answer.
      await this.#questions.inheritedAnswers();
      const entries = resume ? conversation.history : entriesToGoOnFrom(conversation);
      this.#given = { conversation, first: entries?.[0] };
      if (entries) await this.#answer(entries, resume, resume ? conversation.modeOfLastReply : conversation.mode);
      this.#end({ status: 'completed', undone: this.#undone });
    } catch (error) {
      if (state.isInterrupted) this.#end({ status: 'interrupted' });
      else if (!shutdown.aborted) this.#end({ status: 'failed', error: toErrorData(error) });
      else throw shutdown.reason;
    } finally {
      for (const stopListening of listeners) stopListening();
      await writer.flush();
    }
  }

  /** Resolves once the entry is stored. */
  commit(entry: Entry, run: Run): Promise<void> {
    this.#recorder.commit(entry, run);
    return this.writer.flush();
  }

  /** Hears every run of the turn, the quiet ones too. */
  hear(event: RunEvent, run: Run): void {
    if (event.type === 'compacted') this.#noteSummary(event, run);
    const attempt = attemptIn(event, run);
    if (attempt) this.writer.record(this.state.turnId, attempt);
    if (attempt?.type === 'waiting')
      this.writer.emit('retry_wait', { message: attempt.reason, until: Date.now() + attempt.ms });
  }

  /** Resolves to the run's entries, if it has added to them. */
  takeInSteering(run: Run): Promise<readonly Entry[]> | undefined {
    return this.#given && this.#steering.takeIn(this.#given.conversation, run);
  }

  /** Stores a summary, if it is of this conversation. A sub-agent has one of its own. */
  #noteSummary({ count, standIns }: RunEvents['compacted'], { entries }: Run): void {
    if (!this.#given || entries[0] !== this.#given.first) return;
    const isFirstKept = (message: MessageRecord): message is MessageRecord & EntryRecord =>
      message.type === 'entry' && message.entry === entries[count];
    const kept =
      this.writer.conversation.messages.findLast(isFirstKept) ??
      this.#given.conversation.messages.findLast(isFirstKept);
    if (kept) this.#recorder.summary(standIns, kept.id);
  }

  /** Holds a call that is carried on until its questions are answered. */
  async guard(callId: string, run: Run): Promise<Denial | undefined> {
    if (!this.#recorder.isUnbegun(callId, run.id)) return undefined;
    const deny = (await this.#questions.inheritedAnswers(callId)).map(refusalIn).find(Boolean);
    return deny ? { deny } : undefined;
  }

  /** Holds a call back until the log says that it may have run. */
  async noteBeginning(callId: string, run: Run): Promise<undefined> {
    if (!this.#recorder.isUnbegun(callId, run.id)) return;
    this.writer.record(this.state.turnId, { type: 'began', callId });
    await this.writer.flush();
  }

  /** Puts a question to the clients. */
  async ask(request: ApprovalRequest, run: Run, signal: AbortSignal): Promise<ApprovalAnswer> {
    const callId = request.kind === 'tool' && this.#recorder.isUnbegun(request.id, run.id) ? request.id : undefined;
    const answering = this.#questions.ask(request, signal, callId);
    // A message that declines it may be waiting already.
    this.#heedClients();
    const answer = await answering;
    this.#steering.passOn(answer, request, run);
    return answer;
  }

  #end(ending: Parameters<TurnRecorder['end']>[0]): void {
    this.#questions.close();
    this.#recorder.end(ending);
    this.cached.liveContexts.delete(this.state.turnId);
  }

  async #answer(entries: readonly Entry[], resume: boolean, remembered: string | undefined): Promise<void> {
    const { kernel, store, config } = this.services;
    const { agent } = this.writer;
    const { turnId, starts } = this.state;
    if (starts > MOST_STARTS)
      throw fault('TURN_GIVEN_UP', `The turn was cut short ${MOST_STARTS} times. It may be what ends the process.`);
    const [image] = await store.images({ imageId: agent.imageId });
    if (!image) throw notFound('image', agent.imageId);
    const runs = kernel.use('runs');
    this.cached.session ??= runs.openSession({
      id: agent.sessionId,
      workspaceRoot: await workspaceOf(agent.containerId, runs.workspaceRoot, config),
    });

    const { session, liveContexts } = this.cached;
    const { systemPrompt: system, mcpServers } = image.record;
    // A mode that has since been removed must not end the conversation.
    const mode = kernel.items('modes').get(remembered ?? '')?.name;
    const wholeHistory = async (): Promise<Entry[]> =>
      (await this.cached.readWhole()).messages.flatMap((message) => (message.type === 'entry' ? message.entry : []));
    const settings = {
      agent,
      turnId,
      system,
      mcpServers: mcpServersOf(mcpServers, config),
      wholeHistory,
      ...(mode && { mode }),
    };
    Object.assign(storedState(session), copy(image.state));
    slotOf(session).turn = this;
    try {
      await runs.start(withContext(session, contextOf(this.state, liveContexts.get(turnId))), {
        entries,
        resume,
        settings,
        perform: this.#chore(),
        signal: this.#stop.signal,
        onEvent: (event) => this.#recorder.onEvent(event),
      });
    } finally {
      slotOf(session).turn = undefined;
      await this.#image.keep(session);
    }
  }

  /** What the turn does in place of answering, if anything. */
  #chore(): ((run: Run) => Promise<RunOutcome>) | undefined {
    const { turnId, compact, restore: way } = this.state;
    if (compact !== undefined) return (run) => run.use('compaction').perform(run, compact);
    if (!way) return undefined;
    return async (run) => {
      this.#undone = await restore(run, way, turnId);
      return { text: '', finishReason: 'stop' };
    };
  }

  #heedClients(): void {
    this.#readLog().catch((error) => this.services.log.warn(messageOf(error)));
  }

  /** Acts on the interrupts, answers and messages that clients have written. */
  async #readLog(): Promise<Conversation> {
    const conversation = await this.cached.read();
    if (this.state.isInterrupted) this.#stop.abort();
    for (const { decision } of conversation.questions.values()) if (decision) this.#questions.answer(decision);
    const turns = [...conversation.open.values()];
    if (turns.slice(turns.indexOf(this.state) + 1).some((later) => later.declinesApprovals)) this.#decline();
    return conversation;
  }

  /** Says no to the open questions, and makes way for the next message. */
  #decline(): void {
    const { waiting } = this.#questions;
    if (waiting.length === 0) return;
    for (const { approval, callId } of waiting) {
      const { approvalId, toolName: name = '' } = approval;
      this.#questions.answer({ approvalId, approved: false, reason: DECLINED });
      const content = `"${name}" was denied. ${DECLINED}`;
      if (callId) this.#recorder.result({ role: 'tool', callId, name, content, isError: true });
    }
    this.writer.record(this.state.turnId, { type: 'interrupt' });
    this.state.isInterrupted = true;
    this.#stop.abort();
  }
}

/** Whether a question holds up calls that can still be run. A run renames a call whose id the history has twice. */
function canResume({ unfinished, unbegun }: Conversation, history: readonly Entry[]): boolean {
  if (unfinished.length === 0 || unbegun.size === 0) return false;
  return history.flatMap(callsOf).filter(({ id }) => unbegun.has(id)).length === unbegun.size;
}

/** Nothing, if the answer was stored and only the turn's end was not. */
function entriesToGoOnFrom({ messages, history }: Conversation): readonly Entry[] | undefined {
  const last = messages.at(-1);
  if (last?.type !== 'entry' || last.entry.role !== 'assistant') return history;
  return last.isStep ? [...history, userEntry('Carry on with what is left of my request.')] : undefined;
}

/** The context is that of the client which sent the message, while all else outlives the turn. */
function withContext(session: Session, context: Session['context']): Session {
  const { id, isNamed, workspaceRoot } = session;
  return {
    id,
    isNamed,
    workspaceRoot,
    context,
    state: session.state.bind(session),
    close: session.close.bind(session),
  };
}
