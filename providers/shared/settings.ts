import { choice, type Infer, integer, MAX_TIMER_MS, record, text, typed } from 'toolpack-runtime/plugin';

/** What every provider plugin accepts. */
export const providerSettings = {
  apiKey: text("The default comes from the vendor's usual variable"),
  baseUrl: text("What the vendor's own SDK means by it"),
  model: text('The model of a request that names none'),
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

export const openAiSettings = {
  api: choice('The default is "responses" on OpenAI\'s own host, and "chat" on any other', ['responses', 'chat']),
};

export type ProviderSettings = Infer<{ properties: typeof providerSettings & typeof openAiSettings }>;
