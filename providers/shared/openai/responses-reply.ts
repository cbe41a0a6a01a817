import type { Response, ResponseOutputItem, ResponseStreamEvent } from 'openai/resources/responses/responses';
import type {
  FinishReason,
  ReplyEnd,
  ReplyWriter,
  Source,
  TokenUsage,
  ToolCallWriter,
  ToolNames,
} from 'toolpack-runtime/plugin';
import { failureOf } from '../failures.js';
import { type Decoder, sourceOf } from '../streams.js';
import type { ItemData } from './responses-request.js';

interface OpenCall {
  readonly writer: ToolCallWriter;
  /** How much of the arguments has been written. */
  length: number;
}

export class ResponsesDecoder implements Decoder<ResponseStreamEvent> {
  /** By place in the output, and by item id, since some servers give only one of the two. */
  readonly #calls = new Map<number | string, OpenCall>();
  readonly #sources: Source[] = [];
  #lastCall?: OpenCall;
  #hasOpenText = false;
  #hasRefused = false;
  #end?: ReplyEnd;

  constructor(
    private readonly provider: string,
    private readonly reply: ReplyWriter,
    private readonly names: ToolNames,
  ) {}

  take(event: ResponseStreamEvent): boolean | void {
    switch (event.type) {
      case 'response.refusal.delta':
      case 'response.output_text.delta':
        this.#hasRefused ||= event.type === 'response.refusal.delta';
        this.#hasOpenText = true;
        return this.reply.text(event.delta);
      case 'response.reasoning_summary_text.delta':
      case 'response.reasoning_text.delta':
        return this.reply.reasoning(event.delta);
      case 'response.reasoning_summary_part.added':
        return this.reply.reasoning(event.summary_index > 0 ? '\n\n' : '');
      case 'response.function_call_arguments.delta':
        return append(this.#calls.get(event.output_index ?? event.item_id) ?? this.#lastCall, event.delta);
      case 'response.output_item.added':
        if (event.item.type === 'function_call') this.#callOf(event.item, event.output_index);
        return;
      case 'response.output_item.done':
        return this.#close(event.item, event.output_index);
      case 'response.completed':
      case 'response.incomplete':
        this.#end = {
          finishReason: this.#finishReason(event.response),
          usage: toUsage(event.response),
          sources: this.#sources,
        };
        return true;
      case 'response.failed':
        throw failureOf(this.provider, event.response.error);
      case 'error':
        throw failureOf(this.provider, event);
    }
  }

  end(): ReplyEnd | undefined {
    return this.#end;
  }

  #callOf(item: Extract<ResponseOutputItem, { type: 'function_call' }>, index: number | undefined): OpenCall {
    let call = this.#calls.get(index ?? item.call_id);
    if (call) return call;
    call = { writer: this.reply.toolCall(this.names.fromWire(item.name), item.call_id), length: 0 };
    for (const key of [index, item.id, item.call_id]) if (key !== undefined) this.#calls.set(key, call);
    this.#lastCall = call;
    return call;
  }

  #close(item: ResponseOutputItem, index: number | undefined): void {
    if (item.type === 'message') {
      const annotations = item.content?.flatMap((part) => (part.type === 'refusal' ? [] : (part.annotations ?? [])));
      this.#sources.push(...(annotations?.flatMap(sourceOf) ?? []));
      const whole = item.content?.map((part) => (part.type === 'refusal' ? part.refusal : part.text));
      if (!this.#hasOpenText) this.reply.text(whole?.join('') ?? '');
      this.#hasOpenText = false;
      this.reply.seal('text', { index, id: item.id, phase: item.phase } satisfies ItemData);
    } else if (item.type === 'function_call') {
      const call = this.#callOf(item, index);
      append(call, item.arguments.slice(call.length));
      call.writer.attach({ index, id: item.id, namespace: item.namespace } satisfies ItemData);
    } else {
      // Reasoning, or the work of a hosted tool. Both go back as they came.
      this.reply.seal('reasoning', { index, item } satisfies ItemData);
      if (item.type === 'web_search_call' && item.action?.type === 'search')
        this.#sources.push(...(item.action.sources?.flatMap(sourceOf) ?? []));
    }
  }

  #finishReason({ status, incomplete_details }: Response): FinishReason {
    if (this.#hasRefused || incomplete_details?.reason === 'content_filter') return 'content_filter';
    if (status === 'incomplete') return 'length';
    return this.#lastCall ? 'tool_calls' : 'stop';
  }
}

function append(call: OpenCall | undefined, json: string): void {
  if (!call) return;
  call.length += json.length;
  call.writer.append(json);
}

function toUsage({ usage }: Response): TokenUsage | undefined {
  if (!usage) return undefined;
  const input: { cached_tokens?: number; cache_write_tokens?: number } | undefined = usage.input_tokens_details;
  const { cost_in_usd_ticks: ticks } = usage as { cost_in_usd_ticks?: number };
  return {
    inputTokens: usage.input_tokens,
    outputTokens: usage.output_tokens,
    cachedTokens: input?.cached_tokens,
    cacheWriteTokens: input?.cache_write_tokens,
    reasoningTokens: usage.output_tokens_details?.reasoning_tokens,
    cost: ticks ? ticks / 1e10 : undefined,
  };
}
