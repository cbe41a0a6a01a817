import { isRecord, type ToolCall } from 'toolpack-runtime/plugin';
import { NOT_BEGUN } from '../../../kit/call-order.js';
import { toText } from '../../../plugins/core/executor/output.js';
import type { CompletionChunk, Message, ToolCallResult } from '../../../schemas/completion.js';
import type { Notes } from './body.js';
import { HANDOFF, type History } from './history.js';
import type { Signer } from './signer.js';

type UiChunk = { readonly type: string } & Readonly<Record<string, unknown>>;

/** Turns the chunks of a run into those of the AI SDK's UI message stream. */
export class UiStream {
  /** The run's own calls that have no result yet. Any call that is made meanwhile is a sub-agent's. */
  readonly #open: Map<string, ToolCall>;
  #prose?: { readonly type: 'text' | 'reasoning'; readonly id: string };
  #parts = 0;
  #isInStep = false;
  #hasHandedOver = false;

  constructor(
    private readonly history: History,
    private readonly signer: Signer,
    /** Whether a tool was written for the AI SDK, and so for a page that gets all that it returns. */
    private readonly isAdapted: (name: string) => boolean,
  ) {
    this.#open = new Map([...history.open].map(([id, { call }]) => [id, call]));
  }

  *start(): Generator<UiChunk> {
    yield { type: 'start' };
    for (const [toolCallId, errorText] of this.history.refused)
      yield { type: 'tool-output-error', toolCallId, errorText };
  }

  *take(chunk: CompletionChunk): Generator<UiChunk> {
    const { reasoning, delta, tool_calls: calls = [] } = chunk;
    if (reasoning) yield* this.#write('reasoning', reasoning);
    if (delta) yield* this.#write('text', delta);
    const made = calls.filter(({ result }) => result === undefined);
    if (made.length > 0 && this.#open.size === 0) yield* this.#announce(made);
    for (const call of calls) if (call.result !== undefined) yield* this.#answer(call, call.result);
    if (chunk.finish_reason) yield* this.#finish(chunk);
  }

  /** `messages` are those that the run had added. */
  *fail(errorText: string, messages: readonly Message[] = []): Generator<UiChunk> {
    for (const [id, { ticket }] of this.history.open) {
      const result = messages.find(({ tool_call_id }) => tool_call_id === id)?.content;
      if (this.#open.has(id) && (result === undefined || result === NOT_BEGUN)) this.signer.giveBack(ticket);
    }
    yield* this.#endStep();
    yield { type: 'error', errorText };
  }

  *#write(type: 'text' | 'reasoning', delta: string): Generator<UiChunk> {
    if (this.#prose?.type !== type) {
      yield* this.#beginPart();
      this.#prose = { type, id: String(this.#parts++) };
      yield { type: `${type}-start`, id: this.#prose.id };
    }
    yield { type: `${type}-delta`, id: this.#prose.id, delta };
  }

  *#announce(calls: readonly ToolCall[]): Generator<UiChunk> {
    yield* this.#beginPart();
    for (const call of calls) {
      this.#open.set(call.id, call);
      yield inputOf(call);
    }
  }

  *#answer(call: ToolCallResult, result: string): Generator<UiChunk> {
    const { id: toolCallId, isError } = call;
    if (!this.#open.delete(toolCallId)) return;
    const answer = this.history.approvals[toolCallId];
    if (isRecord(answer) && !answer.approved) yield { type: 'tool-output-denied', toolCallId };
    else if (isError) yield { type: 'tool-output-error', toolCallId, errorText: result };
    else yield* this.#show(call, result);
    if (this.#open.size === 0) yield* this.#endStep();
  }

  *#show({ id, name, value }: ToolCallResult, result: string): Generator<UiChunk> {
    const json = jsonOf(value);
    // Any other tool's value may hold what has been redacted from its text.
    const output = json !== undefined && (toText(value) === result || this.isAdapted(name)) ? JSON.parse(json) : result;
    yield { type: 'tool-output-available', toolCallId: id, output };
    if (toText(output) !== result) yield noting({ results: { [id]: result } });
    if (name !== HANDOFF) return;
    this.#hasHandedOver = true;
    yield noting({ handoffs: { [id]: this.signer.sign(HANDOFF, id, result) } });
  }

  *#finish({
    finish_reason: reason,
    mode,
    messages = [],
    pending_approvals = [],
    sources = [],
  }: CompletionChunk): Generator<UiChunk> {
    // A call that is refused without a try has a result but no event.
    for (const { tool_call_id: id = '', content, is_error: isError } of messages)
      yield* this.#answer({ id, name: '', arguments: {}, isError }, String(content));
    for (const [toolCallId, call] of this.#open) {
      const ticket = this.history.open.get(toolCallId)?.ticket ?? this.signer.ticketFor(call);
      this.signer.giveBack(ticket);
      if (pending_approvals.some(({ id }) => id === toolCallId))
        yield { type: 'tool-approval-request', toolCallId, approvalId: ticket };
      else yield { ...inputOf(call), providerMetadata: { toolpack: { ticket } } };
    }
    for (const source of sources) yield { type: 'source-url', sourceId: source.url, ...source };
    yield* this.#endStep();
    const originals = messages.flatMap(({ original }) => (original ? JSON.stringify(original) : []));
    const replies = Object.fromEntries(originals.map((json) => [this.signer.sign(json), json]));
    if (originals.length > 0) yield noting({ replies });
    if (mode && this.#hasHandedOver) yield noting({ mode: { name: mode, signature: this.history.signMode(mode) } });
    yield { type: 'finish', finishReason: reason?.replace('_', '-') };
  }

  *#beginPart(): Generator<UiChunk> {
    yield* this.#endProse();
    if (!this.#isInStep) yield { type: 'start-step' };
    this.#isInStep = true;
  }

  *#endProse(): Generator<UiChunk> {
    if (this.#prose) yield { type: `${this.#prose.type}-end`, id: this.#prose.id };
    this.#prose = undefined;
  }

  *#endStep(): Generator<UiChunk> {
    yield* this.#endProse();
    if (this.#isInStep) yield { type: 'finish-step' };
    this.#isInStep = false;
  }
}

function inputOf({ id, name, arguments: input }: ToolCall): UiChunk {
  return { type: 'tool-input-available', toolCallId: id, toolName: name, input };
}

/** The page merges these into its message's metadata. */
const noting = (toolpack: Notes): UiChunk => ({ type: 'message-metadata', messageMetadata: { toolpack } });

function jsonOf(value: unknown): string | undefined {
  try {
    return JSON.stringify(value);
  } catch {
    return undefined;
  }
}
