import type { Usage } from './completion.js';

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

export const NO_USAGE: TokenUsage = Object.freeze({ inputTokens: 0, outputTokens: 0, cost: 0 });

export function addUsage(a: TokenUsage, b: TokenUsage): TokenUsage {
  const sum: { -readonly [Key in keyof TokenUsage]: TokenUsage[Key] } = {
    inputTokens: a.inputTokens + b.inputTokens,
    outputTokens: a.outputTokens + b.outputTokens,
  };
  for (const key of ['cachedTokens', 'cacheWriteTokens', 'reasoningTokens'] as const) {
    if (a[key] !== undefined || b[key] !== undefined) sum[key] = (a[key] ?? 0) + (b[key] ?? 0);
  }
  if (a.cost !== undefined && b.cost !== undefined) sum.cost = a.cost + b.cost;
  return sum;
}

const DETAILS = [
  ['cachedTokens', 'cached_tokens'],
  ['cacheWriteTokens', 'cache_write_tokens'],
  ['reasoningTokens', 'reasoning_tokens'],
  ['cost', 'cost'],
] as const;

export function toUsage(tokens: TokenUsage): Usage {
  const { inputTokens, outputTokens } = tokens;
  const usage: Usage = {
    prompt_tokens: inputTokens,
    completion_tokens: outputTokens,
    total_tokens: inputTokens + outputTokens,
  };
  for (const [inner, outer] of DETAILS) if (tokens[inner] !== undefined) usage[outer] = tokens[inner];
  return usage;
}

export function fromUsage(usage: Usage): TokenUsage {
  const {
    prompt_tokens: inputTokens = 0,
    total_tokens = inputTokens,
    completion_tokens: outputTokens = total_tokens - inputTokens,
  } = usage;
  const details = DETAILS.filter(([, outer]) => usage[outer] !== undefined).map(([inner, outer]) => [
    inner,
    usage[outer],
  ]);
  return { inputTokens, outputTokens, ...Object.fromEntries(details) };
}
