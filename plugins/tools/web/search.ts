import { cutText, type FetchOptions, messageOf, type ToolContext } from 'toolpack-runtime/plugin';
import { statusLine } from '../shared/http-body.js';
import { absolute, oneLine, parseHtml, plainText } from './html.js';
import type { Settings } from './settings.js';

interface Query {
  readonly query: string;
  readonly max_results: number;
  readonly include_answer: boolean;
  readonly freshness?: 'day' | 'week' | 'month' | 'year';
  readonly timeout: number;
}

interface Hit {
  readonly title: string;
  readonly url: string;
  readonly snippet: string;
}

/** Resolves to the body of a 200 response. */
type Ask = (baseUrl: string, path: string, options: FetchOptions) => Promise<string>;

type Backend = (query: Query, settings: Settings, ask: Ask) => Promise<{ answer?: string; results: readonly Hit[] }>;

const SNIPPET_CHARS = 500;

/** Links that DuckDuckGo marks up as results: an advertisement, and the offer of Google that ends a list. */
const NOT_A_RESULT = /^https?:\/\/(duckduckgo\.com\/y\.js|www\.google\.com\/search)\?/;

export async function search(query: Query, settings: Settings, { run, signal }: ToolContext): Promise<object> {
  const backends = Object.entries({
    ...(settings.tavilyApiKey && { Tavily: tavily }),
    ...(settings.braveApiKey && { Brave: brave }),
    DuckDuckGo: duckDuckGo,
  });
  const deadline = Date.now() + query.timeout;
  const failures: string[] = [];

  for (const [index, [name, backend]] of backends.entries()) {
    // A share of the time that is left, so that one which hangs leaves some for the next.
    const timeoutMs = Math.max(1, Math.floor((deadline - Date.now()) / (backends.length - index)));
    const ask: Ask = async (baseUrl, path, options) => {
      const response = await run
        .use('network')
        .fetch(baseUrl.replace(/\/$/, '') + path, { ...options, timeoutMs, signal });
      const body = new TextDecoder().decode(await response.bytes());
      if (response.status !== 200)
        throw new Error(`${statusLine(response)} ${body.startsWith('{') ? cutText(body, 300) : ''}`.trim());
      return body;
    };
    try {
      const { answer, results } = await backend(query, settings, ask);
      const hits = results
        .slice(0, query.max_results)
        .map((hit) => ({ ...hit, snippet: cutText(hit.snippet, SNIPPET_CHARS) }));
      return { source: name, answer, results: hits, ...(failures.length > 0 && { failures }) };
    } catch (error) {
      signal.throwIfAborted();
      failures.push(`${name}: ${messageOf(error)}`);
    }
  }
  const advice =
    backends.length === 1
      ? ['Set TAVILY_API_KEY or BRAVE_API_KEY for a search that is not rate-limited like this.']
      : [];
  throw new Error(['The search failed.', ...failures, ...advice].join('\n'));
}

const tavily: Backend = async ({ query, max_results, include_answer, freshness }, settings, ask) => {
  const reply: { answer?: string | null; results: { title: string; url: string; content?: string }[] } = JSON.parse(
    await ask(settings.tavilyBaseUrl, '/search', {
      method: 'POST',
      headers: { authorization: `Bearer ${settings.tavilyApiKey}`, 'content-type': 'application/json' },
      body: JSON.stringify({ query, max_results, include_answer, time_range: freshness }),
    }),
  );
  const results = reply.results.map(({ title, url, content }) => ({ title, url, snippet: oneLine(content) }));
  return { answer: reply.answer ?? undefined, results };
};

const brave: Backend = async ({ query, max_results, freshness }, settings, ask) => {
  const fields = new URLSearchParams({
    q: query,
    count: String(max_results),
    ...(freshness && { freshness: `p${freshness[0]}` }),
  });
  const reply: { web?: { results: { title: string; url: string; description?: string }[] } } = JSON.parse(
    await ask(settings.braveBaseUrl, `/res/v1/web/search?${fields}`, {
      headers: { 'x-subscription-token': settings.braveApiKey ?? '', accept: 'application/json' },
    }),
  );
  const hits = reply.web?.results ?? [];
  return {
    results: hits.map(({ title, url, description }) => ({
      title: plainText(title),
      url,
      snippet: plainText(description),
    })),
  };
};

const duckDuckGo: Backend = async ({ query, freshness }, { duckDuckGoBaseUrl: base }, ask) => {
  const fields = new URLSearchParams({ q: query, ...(freshness && { df: freshness.charAt(0) }) });
  const $ = parseHtml(await ask(base, `/lite/?${fields}`, {}));
  const links = $('a.result-link').toArray();
  if (links.length === 0 && !/no (more )?results/i.test($('body').text())) {
    throw new Error('It answered with a page that has no results, as it does when it suspects a bot.');
  }
  const results = links.flatMap((link) => {
    const row = $(link).closest('tr');
    const target = absolute(link.attribs.href, base);
    if (!target || row.hasClass('result-sponsored')) return [];
    const snippet = row.nextUntil('tr:has(a.result-link)').find('.result-snippet').text();
    // Most links lead through a counter that holds the real address.
    const url = new URL(target).searchParams.get('uddg') ?? target;
    return NOT_A_RESULT.test(url) ? [] : [{ title: oneLine($(link).text()), url, snippet: oneLine(snippet) }];
  });
  return { results };
};
