import { type Awaitable, type Embeddings, fault, type Provider } from 'toolpack-runtime/plugin';
import type { Endpoint } from './endpoint.js';
import { DEFAULT_MODELS } from './model-data.js';

export interface EmbeddingApi {
  readonly maxInputs: number;
  /** Stands in for a limit on tokens, since no token is shorter than a byte. */
  readonly maxBytes?: number;
  findModel?(signal: AbortSignal): Awaitable<string | undefined>;
  send(model: string, input: string[], signal: AbortSignal): Promise<{ vectors: number[][]; tokens?: number }>;
}

/** Embeds any number of inputs, in as many requests as the API's limits need. */
export function embedder(
  { name, vendor, settings, http, models }: Endpoint,
  api: EmbeddingApi,
): NonNullable<Provider['embed']> {
  return async (request, { signal }): Promise<Embeddings> => {
    const model =
      request.model || settings.embeddingModel || DEFAULT_MODELS[vendor].embedding || (await api.findModel?.(signal));
    if (!model) {
      const advice = `Pass "model", or set providers.${name}.embeddingModel.`;
      throw fault('MODEL_MISSING', `"${name}" has no default embedding model. ${advice}`);
    }
    const embeddings: number[][] = [];
    let inputTokens: number | undefined;
    for (const batch of batches(request.input, api)) {
      const { vectors, tokens } = await api.send(model, batch, signal);
      if (vectors.length !== batch.length)
        throw http.malformed(`${vectors.length} vectors for ${batch.length} inputs.`);
      embeddings.push(...vectors);
      if (tokens !== undefined) inputTokens = (inputTokens ?? 0) + tokens;
    }
    if (inputTokens === undefined) return { embeddings };
    return { embeddings, usage: models.priced(model, { inputTokens, outputTokens: 0 }) };
  };
}

function* batches(inputs: readonly string[], { maxInputs, maxBytes = Infinity }: EmbeddingApi): Generator<string[]> {
  let batch: string[] = [];
  let bytes = 0;
  for (const input of inputs) {
    const size = Buffer.byteLength(input);
    if (batch.length === maxInputs || (batch.length > 0 && bytes + size > maxBytes)) {
      yield batch;
      [batch, bytes] = [[], 0];
    }
    batch.push(input.toWellFormed());
    bytes += size;
  }
  if (batch.length > 0) yield batch;
}
