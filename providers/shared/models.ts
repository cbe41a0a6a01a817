import type { ProviderModelInfo, TokenUsage } from 'toolpack-runtime/plugin';
import type { ModelFacts, Price, ProviderSettings } from './settings.js';

const EFFORTS = ['none', 'minimal', 'low', 'medium', 'high', 'xhigh', 'max'];

/** A vendor's table of models, with the rows of one provider's `models` setting laid over it. */
export class ModelTable {
  readonly #rows: Map<string, ModelFacts>;

  constructor(
    listed: Readonly<Record<string, ModelFacts>> = {},
    private readonly settings: ProviderSettings = {},
  ) {
    this.#rows = new Map(Object.entries(listed));
    for (const [id, row] of Object.entries(settings.models ?? {})) {
      // The list's other prices would override the one that the user gives.
      const listPrices = row.price && { priceFrom: undefined, above: undefined };
      this.#rows.set(id, { ...this.factsOf(id), ...listPrices, ...row });
    }
  }

  /** What is known of a model, or of the one that it is a dated copy of. Nothing, for an unknown id. */
  factsOf(model: string): ModelFacts {
    return this.#rows.get(model) ?? this.#rows.get(model.replace(/-\d{4}-?\d\d-?\d\d$|:latest$/, '')) ?? {};
  }

  /** The effort that is set, as the nearest level at or above it that the model takes, or else its highest. */
  effortOf(model: string): string | undefined {
    const asked = this.settings.reasoningEffort;
    const { efforts } = this.factsOf(model);
    if (!asked || !efforts || !EFFORTS.includes(asked)) return asked;
    const taken = EFFORTS.filter((level) => efforts.includes(level));
    return taken.find((level) => EFFORTS.indexOf(level) >= EFFORTS.indexOf(asked)) ?? taken.at(-1);
  }

  /** Adds the cost, unless the server has stated it or the price is unknown. */
  priced(model: string, usage: TokenUsage | undefined): TokenUsage | undefined {
    if (!usage || usage.cost !== undefined) return usage;
    const { inputTokens, outputTokens, cachedTokens = 0, cacheWriteTokens = 0 } = usage;
    const facts = this.factsOf(model);
    const price = facts.above && inputTokens > facts.above[0] ? facts.above[1] : priceToday(facts);
    if (!price) return usage;
    const [input, output, cacheRead = input, cacheWrite = input] = figuresOf(price);
    const uncached = inputTokens - cachedTokens - cacheWriteTokens;
    const millionths =
      uncached * input + cachedTokens * cacheRead + cacheWriteTokens * cacheWrite + outputTokens * output;
    return { ...usage, cost: millionths / 1e6 };
  }

  list(): ProviderModelInfo[] {
    return [...this.#rows].map(([id, facts]) => describeModel(id, facts));
  }
}

function priceToday({ price, priceFrom }: ModelFacts): Price | undefined {
  if (!priceFrom) return price;
  const begun = Object.keys(priceFrom).filter((day) => Date.parse(day) <= Date.now());
  return priceFrom[begun.sort().at(-1) ?? ''] ?? price;
}

function figuresOf(price: Price): Extract<Price, readonly unknown[]> {
  return 'input' in price ? [price.input, price.output, price.cacheRead, price.cacheWrite] : price;
}

export function describeModel(id: string, facts: ModelFacts, toolCalling: boolean = true): ProviderModelInfo {
  const chat = !facts.embeds;
  const vision = chat && !facts.blind;
  const reasoning = facts.reasons ?? false;
  const price = priceToday(facts);
  return {
    id,
    displayName: id,
    capabilities: { chat, streaming: chat, toolCalling: chat && toolCalling, embeddings: !chat, vision, reasoning },
    contextWindow: facts.context,
    maxOutputTokens: facts.output,
    inputModalities: vision ? ['text', 'image'] : ['text'],
    outputModalities: [chat ? 'text' : 'embedding'],
    reasoningTier: reasoning ? (/-pro\b/.test(id) ? 'extended' : 'standard') : null,
    costTier: price && costTier(figuresOf(price)[1]),
  };
}

function costTier(outputPrice: number): string {
  if (outputPrice <= 2) return 'low';
  if (outputPrice <= 15) return 'medium';
  return outputPrice <= 50 ? 'high' : 'premium';
}
