import type { CompletionUsage } from 'openai/resources/completions';
import type {
  FinishReason,
  ReplyEnd,
  ReplyWriter,
  Source,
  TokenUsage,
  ToolCallWriter,
  ToolNames,
} from 'toolpack-runtime/plugin';
import { parseArguments } from 'toolpack-runtime/plugin';
import { failureOf } from '../failures.js';
import { type Decoder, sourceOf } from '../streams.js';

// Compatible servers leave out, null and add fields at will, so these are looser than the SDK's types.
interface Chunk {
  choices?: { delta?: Delta; message?: Delta; finish_reason?: string; usage?: Usage; error?: unknown }[];
  usage?: Usage;
  citations?: string[];
}

interface Delta {
  content?: string | { text?: string; thinking?: { text?: string }[] }[];
  refusal?: string;
  reasoning?: string;
  reasoning_content?: string;
  reasoning_details?: Detail[];
  annotations?: { url_citation?: Source }[];
  tool_calls?: Fragment[];
}

interface Detail {
  type?: string;
  index?: number;
  text?: string;
  summary?: string;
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
  is_byok?: boolean;
  cost_details?: Partial<Record<`upstream_inference_${'' | 'prompt_' | 'completions_'}cost`, number | null>>;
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
  readonly #details: Detail[] = [];
  readonly #sources: Source[] = [];
  #citations: string[] = [];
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
    this.#citations = chunk.citations ?? this.#citations;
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
    const stop = this.#calls.length > 0 ? 'tool_calls' : 'stop';
    return {
      finishReason: this.#hasRefused ? 'content_filter' : (FINISH_REASONS[this.#finish ?? ''] ?? stop),
      usage: this.#usage && toUsage(this.#usage),
      sources: [...this.#citations.map((url) => ({ url })), ...this.#sources],
    };
  }

  #write({ content, refusal, reasoning, reasoning_content, reasoning_details, annotations, tool_calls }: Delta): void {
    const { reply } = this;
    reply.reasoning(reasoning_content || reasoning || '');
    if (reasoning_details) for (const detail of reasoning_details) this.#addDetail(detail);
    if (annotations) this.#sources.push(...annotations.flatMap(({ url_citation }) => sourceOf(url_citation)));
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

  /** OpenRouter streams a block of reasoning in fragments, and its signature is of the whole. */
  #addDetail(detail: Detail): void {
    const last = this.#details.at(-1);
    const field = detail.type === 'reasoning.text' ? 'text' : detail.type === 'reasoning.summary' && 'summary';
    if (field && last?.type === detail.type && last?.index === detail.index) {
      const given = Object.entries(detail).filter(([, value]) => value);
      const whole = (last?.[field] ?? '') + (detail[field] ?? '');
      this.#details[this.#details.length - 1] = { ...last, ...Object.fromEntries(given), [field]: whole };
    } else this.#details.push(detail);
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
  return {
    inputTokens,
    // xAI counts reasoning in the total but not in the completion.
    outputTokens: Math.max(usage.completion_tokens ?? 0, (usage.total_tokens ?? 0) - inputTokens),
    cachedTokens: usage.prompt_tokens_details?.cached_tokens ?? usage.prompt_cache_hit_tokens ?? undefined,
    cacheWriteTokens: usage.prompt_tokens_details?.cache_write_tokens ?? undefined,
    reasoningTokens: usage.completion_tokens_details?.reasoning_tokens ?? undefined,
    cost: costOf(usage),
  };
}

function costOf({ cost, cost_in_usd_ticks: ticks, is_byok, cost_details: upstream }: Usage): number | undefined {
  if (typeof cost !== 'number') return ticks ? ticks / 1e10 : undefined;
  if (!is_byok || !upstream) return cost;
  // With the user's own key, `cost` is only OpenRouter's fee.
  const parts = (upstream.upstream_inference_prompt_cost ?? 0) + (upstream.upstream_inference_completions_cost ?? 0);
  return cost + (upstream.upstream_inference_cost ?? parts);
}
