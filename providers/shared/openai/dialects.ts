/** Where a server that speaks Chat Completions departs from the common ground. */
export interface Dialect {
  /** It wants a reply's reasoning back as `reasoning_content` on every turn that calls tools. */
  readonly needsReasoning?: boolean;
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
  openai: { embeddingLimits: { maxInputs: 2048, maxBytes: 300_000 } },
  xai: {},
  deepseek: { needsReasoning: true, lacksJsonSchema: true },
  mistral: {
    callId: /^[A-Za-z0-9]{9}$/,
    strictOrder: true,
    refusesStreamOptions: true,
    embeddingLimits: { maxInputs: 128, maxBytes: 16_000 },
  },
  openrouter: { isRouter: true, embeddingLimits: { maxInputs: 96, maxBytes: 300_000 } },
} satisfies Record<string, Dialect>;
