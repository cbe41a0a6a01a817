import { flag, type Infer, text } from 'toolpack-runtime/plugin';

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

export type Settings = Infer<{ properties: typeof webSettings }>;
