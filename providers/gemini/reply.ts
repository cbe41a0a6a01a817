import type { FinishReason, ReplyEnd, ReplyWriter, Source, TokenUsage, ToolNames } from 'toolpack-runtime/plugin';
import { ProviderError } from 'toolpack-runtime/plugin';
import { syntheticId } from '../shared/call-ids.js';
import { type Decoder, sourceOf } from '../shared/streams.js';

// The SDK's types end before thoughts, signatures and call ids.
interface Chunk {
  candidates?: {
    content?: { parts?: Part[] };
    finishReason?: string;
    finishMessage?: string;
    groundingMetadata?: { groundingChunks?: { web?: object }[] };
  }[];
  promptFeedback?: { blockReason?: string };
  usageMetadata?: Usage;
}

interface Part {
  text?: string;
  thought?: boolean;
  thoughtSignature?: string;
  functionCall?: { id?: string; name: string; args?: object };
}

interface Usage {
  promptTokenCount?: number;
  cachedContentTokenCount?: number;
  candidatesTokenCount?: number;
  thoughtsTokenCount?: number;
}

const HOSTED_WORK = ['toolCall', 'toolResponse', 'executableCode', 'codeExecutionResult'];
const FILTERED = /SAFETY|RECITATION|BLOCKLIST|PROHIBITED|SPII|LANGUAGE/;

export class GeminiDecoder implements Decoder<Chunk> {
  readonly #sources: Source[] = [];
  #hasCalls = false;
  /** The kind of the unsigned part that is being written. */
  #open?: 'text' | 'reasoning';
  #finishReason?: FinishReason;
  #usage?: Usage;

  constructor(
    private readonly provider: string,
    private readonly reply: ReplyWriter,
    private readonly names: ToolNames,
  ) {}

  take({ candidates, promptFeedback, usageMetadata }: Chunk): void {
    const { content, finishReason, finishMessage, groundingMetadata } = candidates?.[0] ?? {};
    for (const { web } of groundingMetadata?.groundingChunks ?? []) this.#sources.push(...sourceOf(web));
    this.#usage = usageMetadata ?? this.#usage;
    for (const part of content?.parts ?? []) this.#write(part);
    if (promptFeedback?.blockReason) this.#finishReason = 'content_filter';
    if (finishReason) this.#finishReason = this.#translate(finishReason, finishMessage);
  }

  end(): ReplyEnd | undefined {
    const finishReason = this.#finishReason === 'stop' && this.#hasCalls ? 'tool_calls' : this.#finishReason;
    return finishReason && { finishReason, usage: this.#usage && toUsage(this.#usage), sources: this.#sources };
  }

  #write(part: Part): void {
    const { text = '', thought, thoughtSignature, functionCall } = part;
    if (part.text === undefined && HOSTED_WORK.some((field) => field in part)) {
      if (this.#open === 'reasoning') this.reply.seal('reasoning', {});
      this.#open = undefined;
      this.reply.seal('reasoning', { part });
      return;
    }
    if (functionCall) {
      this.#hasCalls = true;
      this.#open = undefined;
      const call = this.reply.toolCall(
        this.names.fromWire(functionCall.name),
        functionCall.id || syntheticId('gemini'),
      );
      call.append(JSON.stringify(functionCall.args ?? {}));
      if (thoughtSignature) call.attach({ thoughtSignature });
      return;
    }
    const type = thought ? 'reasoning' : 'text';
    // A signature goes back on exactly the part that it came with, so that part is kept apart from the text before it.
    if (thoughtSignature && this.#open === type) this.reply.seal(type, {});
    this.reply[type](text);
    if (thoughtSignature) this.reply.seal(type, { thoughtSignature });
    if (thoughtSignature || text) this.#open = thoughtSignature ? undefined : type;
  }

  #translate(reason: string, message: string = ''): FinishReason {
    if (reason === 'STOP') return 'stop';
    if (reason === 'MAX_TOKENS' || reason === 'CONTINUATION') return 'length';
    if (FILTERED.test(reason)) return 'content_filter';
    // A malformed reply is the model's slip, and another try may do better. A missing signature stays missing.
    const status = reason === 'MISSING_THOUGHT_SIGNATURE' ? 400 : 500;
    throw new ProviderError(`"${this.provider}" ended its reply with ${reason}. ${message}`.trim(), undefined, status);
  }
}

function toUsage({
  promptTokenCount = 0,
  candidatesTokenCount = 0,
  thoughtsTokenCount,
  cachedContentTokenCount,
}: Usage): TokenUsage {
  return {
    inputTokens: promptTokenCount,
    outputTokens: candidatesTokenCount + (thoughtsTokenCount ?? 0),
    cachedTokens: cachedContentTokenCount,
    reasoningTokens: thoughtsTokenCount,
  };
}
