import type { Usage } from '../schemas/completion.js';
import type { TokenUsage } from '../schemas/usage.js';

const COUNTS = ['inputTokens', 'outputTokens', 'cachedTokens', 'cacheWriteTokens', 'reasoningTokens'] as const;

/**
 * The usage of several calls together. The sum has a cost only if each of them has one.
 * @example const total = sumUsage(results.map((result) => result.usage));
 */
export function sumUsage(usages: readonly TokenUsage[]): TokenUsage {
  const sum: { -readonly [Key in keyof TokenUsage]: TokenUsage[Key] } = { inputTokens: 0, outputTokens: 0, cost: 0 };
  for (const usage of usages) {
    for (const key of COUNTS) if (usage[key] !== undefined) sum[key] = (sum[key] ?? 0) + usage[key];
    if (sum.cost === undefined || usage.cost === undefined) delete sum.cost;
    else sum.cost += usage.cost;
  }
  return sum;
}

const DETAILS = [
  ['cachedTokens', 'cached_tokens'],
  ['cacheWriteTokens', 'cache_write_tokens'],
  ['reasoningTokens', 'reasoning_tokens'],
  ['cost', 'cost'],
] as const;

/**
 * Usage in the form of the Toolpack API.
 * @example const { total_tokens } = toUsage(run.usage);
 */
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
