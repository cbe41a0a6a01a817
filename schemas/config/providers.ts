import {
  choice,
  either,
  type Infer,
  integer,
  list,
  MAX_TIMER_MS,
  object,
  options,
  record,
  text,
  typed,
} from '../json-schema.js';

const basics = {
  apiKey: text("The default comes from the vendor's usual variable"),
  baseUrl: text("What the vendor's own SDK means by it"),
  model: text('The model of a request that names none'),
};

/** What every provider plugin accepts. */
export const providerSettings = {
  ...basics,
  embeddingModel: text('The model of an embedding request that names none'),
  maxTokens: integer('The output limit of a request that sets none', { minimum: 1 }),
  reasoningEffort: text('How hard a reasoning model thinks, such as "low" or "high"'),
  contextWindow: integer("Tokens that fit in one request. The default is the model's own", { minimum: 1 }),
  maxTools: integer('The most tools that one request may show', { minimum: 1 }),
  idleTimeoutMs: integer('How long the server may stay silent. The default is five minutes', {
    minimum: 1,
    maximum: MAX_TIMER_MS,
  }),
  headers: record('Sent with every request', text('')),
  extraBody: record('Fields added to every generation request, as the API names them', {}),
  fetch: typed<(url: string, init: RequestInit) => Promise<Response>>('Sends the requests, in place of node:http'),
};

export type ProviderSettings = Infer<ReturnType<typeof options<typeof providerSettings>>>;

export const openAiSettings = {
  api: choice('The default is "responses" on OpenAI\'s own host, and "chat" on any other', ['responses', 'chat']),
};

export const retrySettings = {
  maxRetries: integer('Further attempts on each model', { minimum: 0, default: 2 }),
  initialDelayMs: integer('The wait before the first retry. It doubles each time', { minimum: 0, default: 500 }),
  maxDelayMs: integer('The longest wait. A server that asks for more is not tried again', {
    minimum: 0,
    maximum: MAX_TIMER_MS,
    default: 60_000,
  }),
  fallbacks: list(
    'Where to turn, in order, when a model keeps failing',
    either(text('Another model of the same provider'), object({ provider: text('') }, { model: text('') })),
    { default: [] },
  ),
};

export const providerSections = {
  providers: record(
    'Providers by name. The first is the default',
    options({ type: text('The built-in provider to use under this name'), ...providerSettings, ...openAiSettings }),
  ),
  provider: text('The default provider. A built-in one is loaded if "providers" does not list it'),
  ...basics,
  defaultProvider: text('The provider of a request that names none'),
  retry: options(retrySettings),
};
