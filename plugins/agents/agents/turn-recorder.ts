import { randomUUID } from 'node:crypto';
import type {
  AssistantEntry,
  Entry,
  FinishReason,
  Run,
  RunEvent,
  RunEvents,
  RunOutcome,
  ToolEntry,
} from 'toolpack-runtime/plugin';
import { callsOf, cutText, sumUsage } from 'toolpack-runtime/plugin';
import type { StopReason } from '../shared/events.js';
import type { InnerCall, PlanOutline } from '../shared/records.js';
import type { EndRecord, EntryRecord, RecordBody } from '../shared/store.js';
import type { OpenTurn } from './conversation.js';
import type { LogWriter } from './log-writer.js';
import { interruptedPlan, outlineOf } from './plans.js';

const GIST_CHARS = 200;
const STOP_REASONS: Record<FinishReason, StopReason> = {
  stop: 'end_turn',
  length: 'max_tokens',
  tool_calls: 'tool_use',
  content_filter: 'content_filter',
  error: 'error',
};

/** An assistant's message from its first event to its commit. */
interface Draft {
  readonly id: string;
  text: string;
  end?: RunEvents['model_end'];
}

/**
 * Turns the runs of one turn into records and agent events: its own run, and the steps of its plan, whose calls the
 * model must know of after a crash. A sub-agent is left out, since the call that it serves stands for it.
 */
export class TurnRecorder {
  #totals: Pick<EndRecord, 'usage' | 'limitReached' | 'shortfall'>;
  readonly #began = Date.now();
  readonly #steps = new Set<string>();
  /** By call. Each is stored together with its call's result. */
  readonly #handoffs = new Map<string, RunEvents['handoff']>();
  /** By running call. These too are stored with its result. */
  readonly #innerCalls = new Map<string, InnerCall[]>();
  /** The ids of the messages that are being taken in. */
  readonly #steering = new Map<Entry, string>();
  #standIns?: readonly Entry[];
  #rootId?: string;
  #callsRunning = 0;
  #draft?: Draft;
  #hasResponded = false;
  #hasReplied = false;
  #hadSteps = false;
  /** Whether a step's message is the last of the turn shows only later. */
  #owesStop = false;

  constructor(
    private readonly writer: LogWriter,
    private readonly turn: OpenTurn,
    private readonly onResult: (callId: string) => void,
  ) {
    this.#totals = turn.usage ? { usage: turn.usage } : {};
  }

  begin(resumes?: boolean): void {
    const { turnId, starts } = this.turn;
    this.#record({ type: 'started', ...(resumes && { resumes }) });
    if (starts > 0) this.writer.emit('resync', {});
    else {
      this.writer.emit('turn_request', { turnId });
      this.writer.emit('conversation_start', { messageId: turnId });
    }
  }

  onEvent(event: RunEvent): void {
    if (event.type === 'run_start') {
      if (this.isRecorded(event.parentId) && this.#callsRunning === 0) this.#steps.add(event.runId);
      this.#rootId ??= event.runId;
    } else if (this.isRecorded(event.runId)) this.#translate(event);
  }

  commit(entry: Entry, run: Run): void {
    if (!this.isRecorded(run.id)) return;
    if (entry.role === 'tool') {
      if (!run.signal.aborted || !this.isUnbegun(entry.callId, run.id)) this.result(entry);
      return;
    }
    // A custom driver has no provider, and runs its calls by itself.
    const notesCalls = entry.role === 'assistant' && run.items('providers').has(entry.provider ?? '');
    const id = this.#steering.get(entry);
    if (id) this.#record({ type: 'entry', id, entry, steers: true });
    else if (entry.role !== 'assistant') this.#record({ type: 'entry', id: newId(), entry });
    else if (run.id !== this.#rootId) this.#reply(entry, true, notesCalls);
    else if (!this.#hadSteps || this.#draft?.end) this.#reply(entry, false, notesCalls);
    // A plan's answer repeats its last step, so only what it adds is kept.
    else if (this.#draft) this.#reply(textEntry(this.#draft.text.trim()), false, false);
  }

  /** Has the run take in a message that waits for a turn. */
  steer({ entry, turnId }: OpenTurn, run: Run): Promise<void> {
    this.#steering.set(entry, turnId);
    return run.commit(entry);
  }

  /** An abort gives such a call no result: the turn's end does, unless the turn is to be carried on. */
  isUnbegun(callId: string, runId: string): boolean {
    return this.isRecorded(runId) && this.writer.conversation.unbegun.has(callId);
  }

  result(entry: ToolEntry, facts?: Pick<EntryRecord, 'duration' | 'failure' | 'exitCode'>): void {
    if (!this.writer.conversation.isAwaiting(entry.callId)) return;
    this.writer.emitResult(entry);
    this.#record({ type: 'entry', id: newId(), entry, ...facts, innerCalls: this.#innerCalls.get(entry.callId) });
    this.#innerCalls.delete(entry.callId);
    const handoff = this.#handoffs.get(entry.callId);
    if (handoff && this.#handoffs.delete(entry.callId) && !entry.isError) {
      this.#record({ type: 'handoff', mode: handoff.to });
      this.writer.emit('handoff', { from: handoff.from, to: handoff.to });
    }
    this.onResult(entry.callId);
  }

  summary(standIns: readonly Entry[], firstKept: string): void {
    // Each step of a plan tells of the summary that it starts from.
    if (standIns !== this.#standIns) this.#record({ type: 'summary', standIns, firstKept });
    this.#standIns = standIns;
  }

  end(ending: Pick<EndRecord, 'status' | 'error' | 'undone'>): void {
    const { writer, turn } = this;
    const { status } = ending;
    const stopReason = ({ completed: 'end_turn', interrupted: 'other', failed: 'error' } as const)[status];
    // What a person has read stays in the conversation.
    if (this.#draft?.text) this.#record({ type: 'entry', id: this.#draft.id, entry: textEntry(this.#draft.text) });
    if (this.#draft || this.#owesStop) writer.emit('message_stop', { stopReason });
    const plan = status === 'interrupted' && interruptedPlan(writer.conversation.plan);
    if (plan) this.#plan(plan);

    this.#record({ type: 'ended', ...ending, ...this.#totals });
    if (status === 'interrupted') writer.emit('interrupted', { reason: turn.isInterrupted ? 'user' : 'crash' });
    writer.emit('conversation_end', { reason: status });
    writer.emit('turn_response', { turnId: turn.turnId, status, duration: Date.now() - this.#began, ...this.#totals });
  }

  isRecorded(runId: string | undefined): boolean {
    return runId !== undefined && (runId === this.#rootId || this.#steps.has(runId));
  }

  #translate(event: RunEvent): void {
    const { writer } = this;
    // While a step runs, the turn's own run only repeats it.
    const isEcho = event.runId === this.#rootId && this.#steps.size > 0;
    switch (event.type) {
      case 'model_start':
        this.#openDraft(event.model);
        break;
      case 'text_delta':
        if (isEcho) break;
        this.#openDraft().text += event.text;
        if (!this.#hasResponded) writer.emit('conversation_responding', {});
        this.#hasResponded = true;
        writer.emit('text_delta', { text: event.text });
        break;
      case 'reasoning_delta':
        if (isEcho) break;
        this.#openDraft();
        writer.emit('thinking_delta', { text: event.text });
        break;
      case 'tool_call_start':
        writer.emit('tool_use_start', { toolCallId: event.id, toolName: event.name });
        writer.emit('tool_planned', { toolCallId: event.id, toolName: event.name });
        break;
      case 'tool_call_delta':
        writer.emit('input_json_delta', { toolCallId: event.id, partialJson: event.json });
        break;
      case 'model_end':
        this.#openDraft().end = event;
        break;
      case 'tool_start': {
        const { id, parentId, name, arguments: input } = event.call;
        if (parentId) break;
        this.#callsRunning++;
        writer.emit('tool_executing', { toolCallId: id, toolName: name, input });
        break;
      }
      case 'tool_progress': {
        const { id: toolCallId, progress, total, message } = event;
        if (writer.conversation.isAwaiting(toolCallId))
          writer.emit('tool_progress', { toolCallId, progress, total, message });
        break;
      }
      case 'tool_end': {
        const { id, parentId, name, arguments: input, content, images, isError } = event.result;
        const { duration, failure, exitCode } = event.result;
        if (parentId) {
          const call = {
            name,
            gist: cutText(JSON.stringify(input), GIST_CHARS),
            isError,
            ...(exitCode && { exitCode }),
          };
          this.#innerCalls.set(parentId, [...(this.#innerCalls.get(parentId) ?? []), call]);
          break;
        }
        this.#callsRunning--;
        if (failure === 'aborted' && this.isUnbegun(id, event.runId)) break;
        // Stored at once: its commit may wait behind a slower call, and a crash meanwhile must not lose it.
        this.result({ role: 'tool', callId: id, name, content, images, isError }, { duration, failure, exitCode });
        break;
      }
      case 'handoff':
        this.#handoffs.set(event.callId, event);
        break;
      case 'run_end':
        if (!this.#steps.delete(event.runId)) this.#addUp(event);
        break;
      default:
        if ('plan' in event && event.plan.steps.length > 0) this.#plan(outlineOf(event.plan));
    }
  }

  /** Adds the run's totals to those of the turn's earlier starts. */
  #addUp({ usage, outcome }: RunEvents['run_end']): void {
    const { usage: earlier } = this.#totals;
    const shortfall = outcome && this.#hasReplied && shortfallOf(outcome);
    this.#totals = {
      usage: earlier ? sumUsage([earlier, usage]) : usage,
      limitReached: outcome?.limitReached,
      ...(shortfall && { shortfall }),
    };
  }

  #plan(plan: PlanOutline): void {
    this.#record({ type: 'plan', plan });
    this.writer.emit('plan_updated', { plan });
  }

  #openDraft(model = ''): Draft {
    if (this.#draft) return this.#draft;
    if (this.#owesStop) this.writer.emit('message_stop', { stopReason: 'other' });
    this.#owesStop = false;
    this.#draft = { id: newId(), text: '' };
    this.writer.emit('message_start', { messageId: this.#draft.id, model });
    return this.#draft;
  }

  #reply(entry: AssistantEntry, isStep: boolean, notesCalls: boolean): void {
    const { id, end } = this.#openDraft(entry.model);
    const calls = callsOf(entry);
    this.#draft = undefined;
    this.#hasReplied = true;
    this.#hadSteps ||= isStep;
    for (const { id, name, arguments: input } of calls)
      this.writer.emit('tool_use_stop', { toolCallId: id, toolName: name, input });
    if (end) this.writer.emit('message_delta', { usage: end.usage });
    const marks = { ...(isStep && { isStep }), ...(notesCalls && calls.length > 0 && { notesCalls }) };
    this.#record({ type: 'entry', id, entry, usage: end?.usage, duration: end?.duration, ...marks });

    const { finishReason = 'stop' } = end ?? {};
    const stopReason = calls.length > 0 && finishReason !== 'content_filter' ? 'tool_use' : STOP_REASONS[finishReason];
    this.#owesStop = isStep && stopReason === 'end_turn';
    if (!this.#owesStop) this.writer.emit('message_stop', { stopReason });
  }

  #record(body: RecordBody): void {
    this.writer.record(this.turn.turnId, body);
  }
}

function shortfallOf({ finishReason, text }: RunOutcome): EndRecord['shortfall'] {
  if (finishReason === 'length') return 'max_tokens';
  if (finishReason === 'content_filter') return finishReason;
  return finishReason === 'stop' && !text.trim() ? 'empty' : undefined;
}

const newId = (): string => `msg_${randomUUID()}`;
const textEntry = (text: string): AssistantEntry => ({ role: 'assistant', content: [{ type: 'text', text }] });
