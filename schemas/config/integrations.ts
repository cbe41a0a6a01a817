import { either, flag, integer, list, MAX_TIMER_MS, object, options, record, text } from '../json-schema.js';
import { mcpProjectSettings, mcpServersSchema } from '../mcp.js';

export const networkSettings = {
  allowedHosts: list(
    'Hosts that tools may reach although they are local or private: host, host:port, *.domain or address/prefix',
    text(''),
  ),
};

const location = text('A SQLite file, or a postgres:// or mysql:// URL. Variables of the environment are filled in');

export const databaseSettings = {
  connections: record(
    'Databases that the model reaches by name, without seeing their passwords',
    either(location, object({ url: location }, { readOnly: flag('Refuse every change to this database') })),
  ),
  readOnly: flag('Refuse every change to every database', { default: false }),
  maxRows: integer('The most rows that a query returns', { minimum: 1, maximum: 1_000_000, default: 1000 }),
  timeoutMs: integer('A statement is cancelled after this', { minimum: 1, maximum: MAX_TIMER_MS, default: 30_000 }),
};

export const httpSettings = {
  maxDownloadBytes: integer('The largest file that http.download saves', { minimum: 1, default: 2 ** 30 }),
};

export const searchSettings = {
  tavilyApiKey: text('The default is TOOLPACK_TAVILY_API_KEY, then TAVILY_API_KEY'),
  braveApiKey: text('The default is TOOLPACK_BRAVE_API_KEY, then BRAVE_API_KEY'),
  tavilyBaseUrl: text('', { default: 'https://api.tavily.com' }),
  braveBaseUrl: text('', { default: 'https://api.search.brave.com' }),
  duckDuckGoBaseUrl: text('', { default: 'https://lite.duckduckgo.com' }),
};

export const webSettings = {
  ...searchSettings,
  chromiumPath: text('The browser for web.screenshot. The default is CHROME_PATH, then an installed one'),
  chromiumSandbox: flag('false runs the browser without its sandbox. The default is true, except for root'),
};

export const netlifySettings = {
  token: text('A personal access token. The default is NETLIFY_AUTH_TOKEN'),
  baseUrl: text('', { default: 'https://api.netlify.com/api/v1' }),
  timeoutMs: integer('The time limit of a deploy', { minimum: 1, maximum: MAX_TIMER_MS, default: 1_200_000 }),
};

export const integrationSections = {
  database: options(databaseSettings),
  http: options(httpSettings),
  web: options(webSettings),
  netlify: options(netlifySettings),
  mcpServers: mcpServersSchema,
  mcp: options(mcpProjectSettings),
};
