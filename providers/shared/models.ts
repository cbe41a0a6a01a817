import type { ProviderModelInfo, TokenUsage } from 'toolpack-runtime/plugin';
import { MODELS, type ModelFacts } from './model-data.js';
import type { VendorName } from './vendors.js';

/** What is known of a model, or of the one that it is a dated copy of. Nothing, for an unknown id. */
export function factsOf(vendor: VendorName, model: string): ModelFacts {
  return MODELS[vendor]?.[model.replace(/-\d{4}-?\d\d-?\d\d$/, '')] ?? {};
}

/** Adds the cost, unless the server has stated it or the price is unknown. */
export function priced(usage: TokenUsage | undefined, { price, above }: ModelFacts): TokenUsage | undefined {
  if (!usage || !price || usage.cost !== undefined) return usage;
  const { inputTokens, outputTokens, cachedTokens = 0, cacheWriteTokens = 0 } = usage;
  const [input, output, cacheRead = input, cacheWrite = input] = above && inputTokens > above[0] ? above[1] : price;
  const uncached = inputTokens - cachedTokens - cacheWriteTokens;
  const millionths =
    uncached * input + cachedTokens * cacheRead + cacheWriteTokens * cacheWrite + outputTokens * output;
  return { ...usage, cost: millionths / 1e6 };
}

export function describeModel(id: string, facts: ModelFacts, toolCalling: boolean = true): ProviderModelInfo {
  const chat = !facts.embeds;
  const vision = chat && !facts.blind;
  const reasoning = facts.reasons ?? false;
  return {
    id,
    displayName: id,
    capabilities: { chat, streaming: chat, toolCalling: chat && toolCalling, embeddings: !chat, vision, reasoning },
    contextWindow: facts.context,
    maxOutputTokens: facts.output,
    inputModalities: vision ? ['text', 'image'] : ['text'],
    outputModalities: [chat ? 'text' : 'embedding'],
    reasoningTier: reasoning ? (/-pro\b/.test(id) ? 'extended' : 'standard') : null,
    costTier: facts.price && costTier(facts.price[1]),
  };
}

export function knownModels(vendor: VendorName): ProviderModelInfo[] {
  return Object.entries(MODELS[vendor] ?? {}).map(([id, facts]) => describeModel(id, facts));
}

function costTier(outputPrice: number): string {
  if (outputPrice <= 2) return 'low';
  if (outputPrice <= 15) return 'medium';
  return outputPrice <= 50 ? 'high' : 'premium';
}
