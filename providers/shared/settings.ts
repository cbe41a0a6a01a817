import type { Infer } from 'toolpack-runtime/plugin';
import {
  choice,
  either,
  flag,
  integer,
  list,
  MAX_TIMER_MS,
  number,
  object,
  options,
  record,
  text,
  typed,
} from 'toolpack-runtime/plugin';

/** US dollars for a million tokens. A cache price that is left out is the input price. */
export type Price =
  | readonly [input: number, output: number, cacheRead?: number, cacheWrite?: number]
  | { readonly input: number; readonly output: number; readonly cacheRead?: number; readonly cacheWrite?: number };

const dollars = number('US dollars for a million tokens', { minimum: 0 });
const price = typed<Price>(
  'An object, or a list in the order "input", "output", cacheRead, cacheWrite. It replaces all built-in prices of the model',
  either(
    object({ input: dollars, output: dollars }, { cacheRead: dollars, cacheWrite: dollars }),
    list('', dollars, { minItems: 2, maxItems: 4 }),
  ),
);

const modelFacts = options({
  context: integer('The most tokens of one request', { minimum: 1 }),
  output: integer('The most tokens of one reply', { minimum: 1 }),
  reasons: flag('The model thinks before it answers'),
  efforts: list('The values of reasoningEffort that the model takes. With an empty list, none is sent', text('')),
  startsInThought: flag('The model\'s template opens a "<think>" block, so that a reply only closes it'),
  blind: flag('The model takes no images'),
  pdf: flag('The model reads PDFs itself'),
  defersTools: flag('The model lets a found tool be declared within the conversation'),
  embeds: flag('The model makes embeddings'),
  price,
  priceFrom: record('Prices by the day, in UTC, on which they begin, such as 2027-01-01', price, {
    propertyNames: { pattern: '^\\d{4}-\\d\\d-\\d\\d$' },
  }),
  above: typed<readonly [inputTokens: number, price: Price]>(
    'A pair of a token count and a price, which applies to the whole of a request with a longer input',
    {
      type: 'array',
      items: [integer(''), price],
      minItems: 2,
      maxItems: 2,
    },
  ),
});

export type ModelFacts = Infer<typeof modelFacts>;

/** What every provider plugin accepts. */
export const providerSettings = {
  apiKey: text("The API key. The default comes from the vendor's usual variable"),
  baseUrl: text("The address of the API, as the vendor's own SDK takes it"),
  model: text('The model of a request that names none'),
  embeddingModel: text('The model of an embedding request that names none'),
  maxTokens: integer('The output limit of a request that sets none', { minimum: 1 }),
  reasoningEffort: text('How hard a reasoning model thinks, such as "low" or "high"'),
  contextWindow: integer("Tokens that fit in one request. The default is the model's own", { minimum: 1 }),
  maxTools: integer('The most tools that one request may show', { minimum: 1 }),
  models: record('Facts by model id, which add to or correct those that the runtime has', modelFacts),
  hostedTools: list('Tools that the vendor runs, as its API declares them', record('', {})),
  idleTimeoutMs: integer(
    'How long the server may stay silent. Keep-alives alone hold a stream open six times as long (default five minutes)',
    {
      minimum: 1,
      maximum: MAX_TIMER_MS,
    },
  ),
  headers: record('Headers to send with every request', text('')),
  extraBody: record('Fields added to every generation request, as the API names them', {}),
  fetch: typed<(url: string, init: RequestInit) => Promise<Response>>('Your own function to send requests with'),
};

export const openAiSettings = {
  api: choice(
    'Which OpenAI API to speak. The default is "responses" on OpenAI\'s and xAI\'s own hosts, and "chat" on any other',
    ['responses', 'chat'],
  ),
};

export type ProviderSettings = Infer<{ properties: typeof providerSettings & typeof openAiSettings }>;
