import type { Opaque, Source } from './entries.js';
import type { FinishReason, ModelRequest, ProviderModelInfo, ToolSpec } from './model.js';
import type { Awaitable, Scope } from './plugin.js';
import type { TokenUsage } from './usage.js';

/** Takes a reply as it streams in. Its methods are synchronous, so a delta costs no promise. */
export interface ReplyWriter {
  text(delta: string): void;
  reasoning(delta: string): void;
  /** Ends the open text or reasoning part, or an empty one, and attaches the provider's own data to it. */
  seal(type: 'text' | 'reasoning', opaque: Opaque): void;
  /** Begins a tool call. An empty, missing or repeated `id` is replaced. */
  toolCall(name: string, id?: string | null): ToolCallWriter;
}

export interface ToolCallWriter {
  /** Adds a piece of the arguments' JSON text. */
  append(json: string): void;
  attach(opaque: Opaque): void;
}

export interface ReplyEnd {
  readonly finishReason: FinishReason;
  readonly usage?: TokenUsage;
  /** A page that is listed twice counts once. */
  readonly sources?: readonly Source[];
}

/** What a provider is given besides the request. Services come from the run's own snapshot. */
export interface ProviderCall extends Pick<Scope, 'use'> {
  readonly signal: AbortSignal;
  /** `false` when nobody reads the deltas. */
  readonly incremental?: boolean;
  /** The id of the run's session, if it is a named one. */
  readonly sessionId?: string;
}

export interface Embeddings {
  /** One vector for each input, in order. */
  readonly embeddings: number[][];
  readonly usage?: TokenUsage;
}

/** Translates between the runtime and one API. A provider never runs a tool and never retries. */
export interface Provider {
  readonly name: string;
  readonly displayName?: string;
  readonly type?: 'built-in' | 'custom';
  /** The most tools that one request may show. */
  readonly maxTools?: number;
  /** Writes the reply, and resolves once the API has marked its end. Rejects if the stream stops before that. */
  stream(request: ModelRequest, reply: ReplyWriter, call: ProviderCall): Promise<ReplyEnd>;
  /** The model of a request that names none. */
  defaultModel?(signal: AbortSignal): Awaitable<string | undefined>;
  /** How many tokens of input and output fit in one request, when that is known. */
  contextWindow?(model: string, signal: AbortSignal): Awaitable<number | undefined>;
  /** Whether the model reads a PDF itself. Any other model is given the text. */
  takesPdf?(model: string): boolean;
  /** Whether a tool can be declared where the conversation found it, which leaves the start of the request as it was. */
  defersTools?(model: string): boolean;
  listModels?(): Promise<ProviderModelInfo[]>;
  embed?(
    request: { readonly model?: string; readonly input: readonly string[] },
    call: ProviderCall,
  ): Promise<Embeddings>;
  /** Throws when no request can succeed, as with a missing key. Sends nothing. */
  assertUsable?(): void;
  /** Says what keeps these tools from being shown to this provider's models, a sentence for each problem. */
  checkTools?(tools: readonly ToolSpec[]): string[];
}

/** What a provider's error may say about trying again. Without it, the error's status decides. */
export interface RetryAdvice {
  readonly retryable?: boolean;
  /** The server's own delay, in seconds. */
  readonly retryAfter?: number;
}
