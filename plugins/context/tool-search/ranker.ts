import type { Logger, Run, ToolDefinition } from 'toolpack-runtime/plugin';
import { cutText, InvalidRequestError, messageOf } from 'toolpack-runtime/plugin';
import type { Hit, TextSearch } from '../shared/text-search.js';

export interface EmbeddingModel {
  readonly provider?: string;
  readonly model?: string;
}

type Vector = readonly number[];

/** Ranks tools for a query, by keywords and, given an embedding model, by meaning too. */
export class Ranker {
  #indexed?: {
    readonly tools: readonly ToolDefinition[];
    readonly search: Promise<(query: string) => Hit<ToolDefinition>[]>;
  };
  /** By embedding model. */
  readonly #vectors = new Map<string, WeakMap<ToolDefinition, Vector>>();

  constructor(
    private readonly textSearch: TextSearch,
    private readonly log: Logger,
  ) {}

  async rank(
    run: Run,
    tools: readonly ToolDefinition[],
    query: string,
    embedding?: EmbeddingModel,
  ): Promise<Hit<ToolDefinition>[]> {
    if (
      this.#indexed?.tools.length !== tools.length ||
      this.#indexed.tools.some((tool, index) => tool !== tools[index])
    ) {
      this.#indexed = { tools, search: this.textSearch.index(tools) };
    }
    const hits = (await this.#indexed.search)(query);
    const exact = tools.find(({ name }) => name === query.trim());
    const ranked = embedding ? await this.#fuse(run, tools, query, hits, embedding) : hits;
    if (!exact) return ranked;
    return [{ document: exact, score: ranked[0]?.score ?? 1 }, ...ranked.filter(({ document }) => document !== exact)];
  }

  /** Adds the two scores in units of their own spread, since their scales have nothing in common. */
  async #fuse(
    run: Run,
    tools: readonly ToolDefinition[],
    query: string,
    hits: Hit<ToolDefinition>[],
    embedding: EmbeddingModel,
  ): Promise<Hit<ToolDefinition>[]> {
    try {
      const byTool = new Map(hits.map(({ document, score }) => [document, score]));
      const byKeywords = standardised(tools.map((tool) => byTool.get(tool) ?? 0));
      const byMeaning = standardised(await this.#similarities(run, tools, query, embedding));
      const score = (index: number): number => 0.75 * (byMeaning[index] ?? 0) + 0.25 * (byKeywords[index] ?? 0);
      return tools.map((document, index) => ({ document, score: score(index) })).sort((a, b) => b.score - a.score);
    } catch (error) {
      run.signal.throwIfAborted();
      this.log.warn(`Tool search is using keywords alone, because embedding failed: ${messageOf(error)}`);
      return hits;
    }
  }

  async #similarities(
    run: Run,
    tools: readonly ToolDefinition[],
    query: string,
    { provider: name, model }: EmbeddingModel,
  ): Promise<number[]> {
    const provider = run.use('models').provider(run, name ?? run.settings.provider);
    if (!provider.embed) throw new InvalidRequestError(`"${provider.name}" has no embeddings.`);
    const key = `${provider.name}/${model}`;
    const known = this.#vectors.get(key) ?? new WeakMap<ToolDefinition, Vector>();
    this.#vectors.set(key, known);

    const missing = tools.filter((tool) => !known.has(tool));
    const input = [query, ...missing.map((tool) => `${tool.name}: ${tool.description}`)].map((text) =>
      cutText(text, 1000),
    );
    const {
      embeddings: [asked = [], ...added],
      usage,
    } = await provider.embed({ model, input }, run);
    if (usage) run.spend(usage);
    for (const [index, tool] of missing.entries()) known.set(tool, added[index] ?? []);
    return tools.map((tool) => cosine(asked, known.get(tool) ?? []));
  }
}

const dot = (a: Vector, b: Vector): number => a.reduce((sum, value, index) => sum + value * (b[index] ?? 0), 0);
const cosine = (a: Vector, b: Vector): number => dot(a, b) / (Math.sqrt(dot(a, a) * dot(b, b)) || 1);

function standardised(scores: readonly number[]): number[] {
  const mean = scores.reduce((sum, score) => sum + score, 0) / scores.length;
  const centred = scores.map((score) => score - mean);
  const spread = Math.sqrt(dot(centred, centred) / scores.length) || 1;
  return centred.map((score) => score / spread);
}
