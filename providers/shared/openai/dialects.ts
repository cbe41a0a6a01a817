/** Where a server that speaks Chat Completions departs from the common ground. */
export interface Dialect {
  /** On its own host, Responses is the better of its two APIs. */
  readonly prefersResponses?: boolean;
  /** How it wants a reply's reasoning back: as `reasoning_content`, or as a chunk of the content. */
  readonly replaysReasoning?: 'field' | 'chunk';
  /** Thinking is on until `thinking` turns it off, and no call can be forced while it is on. */
  readonly hasThinkingSwitch?: boolean;
  /** The field that takes a conversation's key. */
  readonly cacheKey?: string;
  readonly callId?: RegExp;
  /** No system message within a conversation, no user straight after a tool, and no assistant last. */
  readonly strictOrder?: boolean;
  /** It reports usage unasked, and refuses `stream_options`. */
  readonly refusesStreamOptions?: boolean;
  /** It has JSON mode, but cannot enforce a schema. */
  readonly lacksJsonSchema?: boolean;
  /** It routes to other vendors, and has its own fields for reasoning and caching. */
  readonly isRouter?: boolean;
  /** Absent for a server without embeddings. */
  readonly embeddingLimits?: { readonly maxInputs: number; readonly maxBytes: number };
}

export const DIALECTS = {
  openai: { prefersResponses: true, embeddingLimits: { maxInputs: 2048, maxBytes: 300_000 } },
  xai: { prefersResponses: true },
  deepseek: { replaysReasoning: 'field', hasThinkingSwitch: true, lacksJsonSchema: true },
  mistral: {
    callId: /^[A-Za-z0-9]{9}$/,
    strictOrder: true,
    replaysReasoning: 'chunk',
    cacheKey: 'prompt_cache_key',
    refusesStreamOptions: true,
    embeddingLimits: { maxInputs: 128, maxBytes: 16_000 },
  },
  openrouter: { isRouter: true, cacheKey: 'session_id', embeddingLimits: { maxInputs: 96, maxBytes: 300_000 } },
} satisfies Record<string, Dialect>;
