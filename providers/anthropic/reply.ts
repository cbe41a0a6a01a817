import type {
  MessageDeltaUsage,
  RawContentBlockDelta,
  RawContentBlockStartEvent,
  RawMessageStreamEvent,
} from '@anthropic-ai/sdk/resources/messages';
import type { FinishReason, ReplyEnd, ReplyWriter, ToolCallWriter } from 'toolpack-runtime/plugin';
import type { ToolNames } from '../shared/names.js';
import type { Decoder } from '../shared/streams.js';

interface OpenBlock {
  readonly call?: ToolCallWriter;
  /** Arguments that came whole with the block's start. They count only if no delta follows. */
  input?: unknown;
  /** Only in a thinking block. */
  signature?: string;
}

const FINISH_REASONS: Readonly<Record<string, FinishReason>> = {
  tool_use: 'tool_calls',
  max_tokens: 'length',
  model_context_window_exceeded: 'length',
  // The turn is unfinished, and goes on if the conversation is sent again.
  pause_turn: 'length',
  refusal: 'content_filter',
  schema_enforcement_failed: 'error',
};

export class MessagesDecoder implements Decoder<RawMessageStreamEvent> {
  readonly #blocks = new Map<number, OpenBlock>();
  readonly #usage: Partial<MessageDeltaUsage> = {};
  #stopReason = '';
  #isOver = false;

  constructor(
    private readonly reply: ReplyWriter,
    private readonly names: ToolNames,
  ) {}

  take(event: RawMessageStreamEvent): boolean | void {
    switch (event.type) {
      case 'content_block_delta':
        return this.#add(this.#blocks.get(event.index) ?? {}, event.delta);
      case 'content_block_start':
        return void this.#blocks.set(event.index, this.#open(event.content_block));
      case 'content_block_stop':
        return this.#close(this.#blocks.get(event.index) ?? {});
      case 'message_start':
        return this.#count(event.message.usage);
      case 'message_delta':
        this.#stopReason = event.delta.stop_reason ?? this.#stopReason;
        return this.#count(event.usage);
      case 'message_stop':
        this.#isOver = true;
        return true;
    }
  }

  end(): ReplyEnd | undefined {
    if (!this.#isOver) return undefined;
    const usage = this.#usage;
    const cachedTokens = usage.cache_read_input_tokens ?? 0;
    const cacheWriteTokens = usage.cache_creation_input_tokens ?? 0;
    return {
      finishReason: FINISH_REASONS[this.#stopReason] ?? 'stop',
      usage: {
        inputTokens: (usage.input_tokens ?? 0) + cachedTokens + cacheWriteTokens,
        outputTokens: usage.output_tokens ?? 0,
        cachedTokens,
        cacheWriteTokens,
        reasoningTokens: usage.output_tokens_details?.thinking_tokens,
      },
    };
  }

  #open(block: RawContentBlockStartEvent['content_block']): OpenBlock {
    const { reply } = this;
    if (block.type === 'tool_use')
      return { call: reply.toolCall(this.names.fromWire(block.name), block.id), input: block.input };
    if (block.type === 'text') reply.text(block.text);
    if (block.type === 'redacted_thinking') reply.seal('reasoning', { data: block.data });
    if (block.type !== 'thinking') return {};
    reply.reasoning(block.thinking);
    return { signature: block.signature ?? '' };
  }

  #add(block: OpenBlock, delta: RawContentBlockDelta): void {
    if (delta.type === 'text_delta') this.reply.text(delta.text);
    else if (delta.type === 'thinking_delta') this.reply.reasoning(delta.thinking);
    else if (delta.type === 'signature_delta') block.signature += delta.signature;
    else if (delta.type === 'input_json_delta' && delta.partial_json) {
      block.input = undefined;
      block.call?.append(delta.partial_json);
    }
  }

  #close({ call, input, signature }: OpenBlock): void {
    if (signature !== undefined) this.reply.seal('reasoning', { signature });
    // The empty object that every call starts with would make a call that was cut off look complete.
    if (input && Object.keys(input).length > 0) call?.append(JSON.stringify(input));
  }

  /** Later counts replace earlier ones, but proxies leave some out. */
  #count(usage: object | undefined): void {
    for (const [name, value] of Object.entries(usage ?? {}))
      if (value !== null) Object.assign(this.#usage, { [name]: value });
  }
}
