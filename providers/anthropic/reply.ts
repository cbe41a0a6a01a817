import type {
  MessageDeltaUsage,
  RawContentBlockDelta,
  RawMessageStreamEvent,
} from '@anthropic-ai/sdk/resources/messages';
import type { FinishReason, ReplyEnd, ReplyWriter, ToolCallWriter, ToolNames } from 'toolpack-runtime/plugin';
import { parseArguments } from 'toolpack-runtime/plugin';
import { type Decoder, sourceOf } from '../shared/streams.js';

/** A block of any type, which grows with its deltas. */
interface Block {
  type: string;
  id?: string;
  name?: string;
  text?: string;
  thinking?: string;
  signature?: string;
  data?: string;
  input?: unknown;
  content?: unknown;
  citations?: object[] | null;
}

interface OpenBlock {
  readonly block: Block;
  readonly call?: ToolCallWriter;
  json: string;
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
  /** The reply as the API takes it back. */
  readonly blocks: Block[] = [];
  readonly #open = new Map<number, OpenBlock>();
  readonly #usage: Partial<MessageDeltaUsage> = {};
  #stopReason = '';
  #isOver = false;

  constructor(
    private readonly reply: ReplyWriter,
    private readonly names: ToolNames,
  ) {}

  get isPaused(): boolean {
    return this.#stopReason === 'pause_turn';
  }

  take(event: RawMessageStreamEvent): boolean | void {
    switch (event.type) {
      case 'content_block_delta':
        return this.#add(this.#open.get(event.index) ?? { block: { type: '' }, json: '' }, event.delta);
      case 'content_block_start':
        return void this.#open.set(event.index, this.#begin(event.content_block));
      case 'content_block_stop':
        return this.#close(this.#open.get(event.index));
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
      sources: this.blocks.flatMap(({ content, citations }) => [content, citations].flat().flatMap(sourceOf)),
      usage: {
        inputTokens: (usage.input_tokens ?? 0) + cachedTokens + cacheWriteTokens,
        outputTokens: usage.output_tokens ?? 0,
        cachedTokens,
        cacheWriteTokens,
        reasoningTokens: usage.output_tokens_details?.thinking_tokens,
      },
    };
  }

  #begin(block: Block): OpenBlock {
    const { reply } = this;
    const before = this.blocks.at(-1);
    this.blocks.push(block);
    // Citations belong to their own block, so that is kept apart from the text before it.
    if (block.citations && before?.type === 'text' && !before.citations?.length) reply.seal('text', {});
    reply.text(block.text ?? '');
    reply.reasoning(block.thinking ?? '');
    const call =
      block.type === 'tool_use' ? reply.toolCall(this.names.fromWire(block.name ?? ''), block.id) : undefined;
    return { block, call, json: '' };
  }

  #add(open: OpenBlock, delta: RawContentBlockDelta): void {
    const { block } = open;
    if (delta.type === 'text_delta') {
      block.text += delta.text;
      this.reply.text(delta.text);
    } else if (delta.type === 'thinking_delta') {
      block.thinking += delta.thinking;
      this.reply.reasoning(delta.thinking);
    } else if (delta.type === 'input_json_delta' && delta.partial_json) {
      open.json += delta.partial_json;
      open.call?.append(delta.partial_json);
    } else if (delta.type === 'signature_delta') block.signature = (block.signature ?? '') + delta.signature;
    else if (delta.type === 'citations_delta') block.citations = [...(block.citations ?? []), delta.citation];
  }

  #close(open: OpenBlock | undefined): void {
    if (!open) return;
    const { block, call, json } = open;
    const { type, input, signature = '', data, citations } = block;
    if (call) {
      // The empty object that every call starts with would make a call that was cut off look complete.
      if (!json && input && Object.keys(input).length > 0) call.append(JSON.stringify(input));
    } else if (type === 'text') {
      if (citations?.length) this.reply.seal('text', { citations });
    } else if (type === 'thinking') this.reply.seal('reasoning', { signature });
    else if (type === 'redacted_thinking') this.reply.seal('reasoning', { data });
    else {
      // The use or the result of a hosted tool.
      if (json) block.input = parseArguments(json).arguments;
      this.reply.seal('reasoning', { block });
    }
  }

  /** Later counts replace earlier ones, but proxies leave some out. */
  #count(usage: object | undefined): void {
    for (const [name, value] of Object.entries(usage ?? {}))
      if (value !== null) Object.assign(this.#usage, { [name]: value });
  }
}
