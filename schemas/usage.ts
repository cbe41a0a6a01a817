export interface TokenUsage {
  /** Everything that the model read, cached tokens included. */
  readonly inputTokens: number;
  /** Everything that the model wrote, reasoning included. */
  readonly outputTokens: number;
  readonly cachedTokens?: number;
  readonly cacheWriteTokens?: number;
  readonly reasoningTokens?: number;
  /** In US dollars. Absent when the price of any call in the sum is unknown. */
  readonly cost?: number;
}
