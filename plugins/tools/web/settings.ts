import { flag, type Infer, text } from 'toolpack-runtime/plugin';

export const searchSettings = {
  tavilyApiKey: text('The key for Tavily (default TOOLPACK_TAVILY_API_KEY, then TAVILY_API_KEY)'),
  braveApiKey: text('The key for Brave (default TOOLPACK_BRAVE_API_KEY, then BRAVE_API_KEY)'),
  tavilyBaseUrl: text('The address of Tavily', { default: 'https://api.tavily.com' }),
  braveBaseUrl: text('The address of Brave', { default: 'https://api.search.brave.com' }),
  duckDuckGoBaseUrl: text('The address of DuckDuckGo', { default: 'https://lite.duckduckgo.com' }),
};

export const webSettings = {
  ...searchSettings,
  chromiumPath: text('The browser for web.screenshot (default CHROME_PATH, then an installed one)'),
  chromiumSandbox: flag(
    'Run the browser with its own sandbox. A container may need false (default true, except for root)',
  ),
};

export type Settings = Infer<{ properties: typeof webSettings }>;
