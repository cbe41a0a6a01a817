import { isRecord, type ToolCall } from 'toolpack-runtime/plugin';
import { parseOr } from '../../../providers/shared/json.js';
import type { CompletionChunk, ToolCallResult } from '../../../schemas/completion.js';
import type { History } from './history.js';
import type { Signer } from './signer.js';

type UiChunk = { readonly type: string } & Readonly<Record<string, unknown>>;

/** Turns the chunks of a run into those of the AI SDK's UI message stream. */
export class UiStream {
  /** The run's own calls that have no result yet. Any call that is made meanwhile is a sub-agent's. */
  readonly #open: Map<string, ToolCall>;
  #prose?: { readonly type: 'text' | 'reasoning'; readonly id: string };
  #parts = 0;
  #isInStep = false;

  constructor(
    private readonly history: History,
    private readonly signer: Signer,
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

  *fail(errorText: string): Generator<UiChunk> {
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

  *#answer({ id: toolCallId, isError }: ToolCallResult, result: string): Generator<UiChunk> {
    if (!this.#open.delete(toolCallId)) return;
    const answer = this.history.approvals[toolCallId];
    if (isRecord(answer) && !answer.approved) yield { type: 'tool-output-denied', toolCallId };
    else if (isError) yield { type: 'tool-output-error', toolCallId, errorText: result };
    else yield { type: 'tool-output-available', toolCallId, output: /^[[{]/.test(result) ? parseOr(result) : result };
    if (this.#open.size === 0) yield* this.#endStep();
  }

  *#finish({
    finish_reason: reason,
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
    const messageMetadata = originals.length > 0 ? { toolpack: { replies } } : undefined;
    yield { type: 'finish', finishReason: reason?.replace('_', '-'), messageMetadata };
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
