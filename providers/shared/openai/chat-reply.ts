import type { CompletionUsage } from 'openai/resources/completions';
import type { FinishReason, ReplyEnd, ReplyWriter, TokenUsage, ToolCallWriter } from 'toolpack-runtime/plugin';
import { parseArguments } from 'toolpack-runtime/plugin';
import { failureOf } from '../failures.js';
import type { ToolNames } from '../names.js';
import type { Decoder } from '../streams.js';

// Compatible servers leave out, null and add fields at will, so these are looser than the SDK's types.
interface Chunk {
  choices?: { delta?: Delta; message?: Delta; finish_reason?: string; usage?: Usage; error?: unknown }[];
  usage?: Usage;
}

interface Delta {
  content?: string | { text?: string; thinking?: { text?: string }[] }[];
  refusal?: string;
  reasoning?: string;
  reasoning_content?: string;
  reasoning_details?: object[];
  tool_calls?: Fragment[];
}

interface Fragment {
  index?: number;
  id?: string;
  function?: { name?: string; arguments?: string | object };
  extra_content?: object;
}

interface Usage extends Partial<CompletionUsage> {
  prompt_tokens_details?: { cached_tokens?: number; cache_write_tokens?: number };
  prompt_cache_hit_tokens?: number;
  cost?: number;
  cost_in_usd_ticks?: number;
}

interface OpenCall {
  id?: string;
  json: string;
  /** Absent until the name has come. */
  writer?: ToolCallWriter;
}

const FINISH_REASONS: Readonly<Record<string, FinishReason>> = {
  length: 'length',
  model_length: 'length',
  content_filter: 'content_filter',
  error: 'error',
  insufficient_system_resource: 'error',
};

export class ChatDecoder implements Decoder<Chunk> {
  readonly #calls: OpenCall[] = [];
  readonly #byIndex = new Map<number, OpenCall>();
  readonly #details: object[] = [];
  #finish?: string;
  #usage?: Usage;
  #hasBegun = false;
  #hasRefused = false;

  constructor(
    private readonly provider: string,
    private readonly reply: ReplyWriter,
    private readonly names: ToolNames,
  ) {}

  take(chunk: Chunk): void {
    const choice = chunk.choices?.[0];
    this.#usage = chunk.usage ?? choice?.usage ?? this.#usage;
    if (!choice) return;
    if (choice.error) throw failureOf(this.provider, choice);
    this.#hasBegun = true;
    this.#finish = choice.finish_reason || this.#finish;
    const delta = choice.delta ?? choice.message;
    if (delta) this.#write(delta);
  }

  end(sawDone: boolean): ReplyEnd | undefined {
    if (!this.#finish && !(sawDone && this.#hasBegun)) return undefined;
    for (const { id, json, writer } of this.#calls) if (!writer) this.reply.toolCall('', id).append(json);
    if (this.#details.length > 0) this.reply.seal('reasoning', { reasoning_details: this.#details });
    const stop = this.#calls.length > 0 ? 'tool_calls' : this.#hasRefused ? 'content_filter' : 'stop';
    return { finishReason: FINISH_REASONS[this.#finish ?? ''] ?? stop, usage: this.#usage && toUsage(this.#usage) };
  }

  #write({ content, refusal, reasoning, reasoning_content, reasoning_details, tool_calls }: Delta): void {
    const { reply } = this;
    reply.reasoning(reasoning_content || reasoning || '');
    if (reasoning_details) this.#details.push(...reasoning_details);
    if (typeof content === 'string') reply.text(content);
    else {
      for (const { text = '', thinking = [] } of content ?? []) {
        for (const thought of thinking) reply.reasoning(thought.text ?? '');
        reply.text(text);
      }
    }
    if (refusal) {
      this.#hasRefused = true;
      reply.text(refusal);
    }
    if (tool_calls) for (const fragment of tool_calls) this.#addFragment(fragment);
  }

  #addFragment({ index, id, function: called, extra_content }: Fragment): void {
    const given = called?.arguments ?? '';
    const json = typeof given === 'string' ? given : JSON.stringify(given);
    let call = typeof index === 'number' ? this.#byIndex.get(index) : this.#withoutIndex(id);
    if (!call || (called?.name && beginsAnother(call, id, json, typeof index === 'number'))) {
      call = { id, json: '' };
      this.#calls.push(call);
      if (typeof index === 'number') this.#byIndex.set(index, call);
    }
    call.json += json;
    if (call.writer) call.writer.append(json);
    else if (called?.name) {
      call.writer = this.reply.toolCall(this.names.fromWire(called.name), call.id || id);
      call.writer.append(call.json);
    }
    // Gemini's compatible endpoint signs its calls here.
    if (extra_content) call.writer?.attach({ extra_content });
  }

  #withoutIndex(id: string | undefined): OpenCall | undefined {
    return (id && this.#calls.findLast((call) => call.id === id)) || this.#calls.at(-1);
  }
}

/** Some servers repeat the name in each fragment of a call, and others put every call under one index or none. */
function beginsAnother(call: OpenCall, id: string | undefined, json: string, hasIndex: boolean): boolean {
  if (!call.writer) return false;
  const hasNewId = Boolean(id) && id !== call.id;
  if (hasNewId && !hasIndex) return true;
  const couldBegin = json ? json.trimStart().startsWith('{') : hasNewId || (!hasIndex && !id);
  return couldBegin && call.json.trim() !== '' && !parseArguments(call.json).malformed;
}

function toUsage(usage: Usage): TokenUsage {
  const inputTokens = usage.prompt_tokens ?? 0;
  const ticks = usage.cost_in_usd_ticks;
  return {
    inputTokens,
    // xAI counts reasoning in the total but not in the completion.
    outputTokens: Math.max(usage.completion_tokens ?? 0, (usage.total_tokens ?? 0) - inputTokens),
    cachedTokens: usage.prompt_tokens_details?.cached_tokens ?? usage.prompt_cache_hit_tokens ?? undefined,
    cacheWriteTokens: usage.prompt_tokens_details?.cache_write_tokens ?? undefined,
    reasoningTokens: usage.completion_tokens_details?.reasoning_tokens ?? undefined,
    cost: typeof usage.cost === 'number' ? usage.cost : ticks ? ticks / 1e10 : undefined,
  };
}
