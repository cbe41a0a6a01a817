import type { CreateEmbeddingResponse } from 'openai/resources/embeddings';
import type { Host, Plugin, ProviderModelInfo } from 'toolpack-runtime/plugin';
import { embedder } from '../embeddings.js';
import type { Endpoint } from '../endpoint.js';
import { toJson } from '../json.js';
import { describeModel } from '../models.js';
import { type Api, providerPlugin } from '../provider.js';
import { type Send, throughSdk } from '../sdk-client.js';
import { openAiSettings, providerSettings } from '../settings.js';
import { DIALECTS, type Dialect } from './dialects.js';
import { reasons } from './parameters.js';
import { apiOf, streaming } from './streaming.js';

const LISTING_MS = 10_000;

/** The plugin for OpenAI, or for a vendor that speaks its protocol. */
export function openAiPlugin(vendor: keyof typeof DIALECTS): Plugin {
  const dialect: Dialect = DIALECTS[vendor];
  return providerPlugin(
    vendor,
    (endpoint, ctx) => {
      const send = connect(endpoint, ctx.use('host').env);
      return {
        stream: streaming(endpoint, send, dialect),
        embed: embeddings(endpoint, send, dialect),
        takesPdf: (model) =>
          dialect.isRouter ||
          (vendor === 'openai' &&
            (endpoint.settings.api === 'responses' || reasons(model) || /^gpt-4(o|\.)/.test(model))),
        defersTools: (model) =>
          apiOf(endpoint, dialect) === 'responses' &&
          (endpoint.models.factsOf(model).defersTools ??
            (endpoint.isVendorHost && /^gpt-(5\.[6-9]|[6-9])/.test(model))),
        listModels: () => listModels(endpoint, send),
      };
    },
    { ...providerSettings, ...openAiSettings },
  );
}

function connect({ http, apiKey, baseUrl, vendor, isVendorHost }: Endpoint, env: Host['env']): Send {
  const account = vendor === 'openai' && isVendorHost ? env : {};
  return throughSdk(http, 'openai', { authorization: apiKey ? `Bearer ${apiKey}` : null }, async (sdkOptions) => {
    const { OpenAI } = await import('./sdk.js');
    return new OpenAI({
      ...sdkOptions,
      baseURL: baseUrl,
      // The SDK insists on a key, even for a server that takes none.
      apiKey: apiKey ?? 'none',
      adminAPIKey: null,
      organization: account.OPENAI_ORG_ID ?? null,
      project: account.OPENAI_PROJECT_ID ?? null,
    });
  });
}

function embeddings(endpoint: Endpoint, send: Send, { embeddingLimits }: Dialect): Api['embed'] {
  if (!embeddingLimits) return undefined;
  return embedder(endpoint, {
    ...embeddingLimits,
    async send(model, input, signal) {
      const response = await send('/embeddings', signal, [toJson({ model, input, encoding_format: 'float' })]);
      const { data = [], usage } = await endpoint.http.json<Partial<CreateEmbeddingResponse>>(response);
      const vectors = data.sort((a, b) => a.index - b.index).map(({ embedding }) => embedding);
      return { vectors, tokens: usage?.prompt_tokens };
    },
  });
}

/** A vendor's own models are known. Any other server is asked for its list. */
async function listModels({ vendor, isVendorHost, http, models }: Endpoint, send: Send): Promise<ProviderModelInfo[]> {
  if (isVendorHost && vendor !== 'openrouter') return models.list();
  const response = await send('/models', AbortSignal.timeout(LISTING_MS));
  const { data = [] } = await http.json<{ data?: { id: string; context_length?: number; max_model_len?: number }[] }>(
    response,
  );
  return data.map(({ id, context_length, max_model_len }) =>
    describeModel(id, { context: context_length ?? max_model_len, embeds: /embed/i.test(id), ...models.factsOf(id) }),
  );
}
