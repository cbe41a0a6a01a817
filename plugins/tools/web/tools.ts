import type { ToolContext, ToolDefinition, WorkerModule } from 'toolpack-runtime/plugin';
import { choice, flag, integer, object, options, text } from 'toolpack-runtime/plugin';
import { headers, timeout, url } from '../shared/http-parameters.js';
import { tool } from '../shared/pack.js';
import { offset } from '../shared/web-results.js';
import type { Address } from './download.js';
import type { Settings } from './settings.js';

const READING_MS = 60_000;

/** Downloads an address, and has a function of pages.worker.ts make the result of it. */
type Read = <Result>(name: string, args: Address, context: ToolContext) => Promise<Result>;

const readingOn =
  (worker: WorkerModule): Read =>
  async (name, args, context) => {
    const { maxChars, signal } = context;
    const downloaded = await (await import('./download.js')).getText(args, context);
    return worker.run(name, { ...args, maxChars, downloaded }, { signal, timeoutMs: READING_MS });
  };

async function readFeed(read: Read, args: Address, context: ToolContext): Promise<string> {
  const deadline = Date.now() + args.timeout;
  const at = (url: string): Promise<{ content?: string; linked?: string }> =>
    read('feed', { ...args, url, timeout: Math.max(1, deadline - Date.now()) }, context);
  const { linked, content = linked && (await at(linked)).content } = await at(args.url);
  if (!content) throw new Error(`${linked ?? args.url} is not an RSS, Atom or JSON feed, and links to none.`);
  return content;
}

const online = { effects: ['network'], timeoutMs: 0 } as const;
const LIMITS = 'Reads up to 10 MiB and 200,000 elements, and cuts a long result.';

const pageTools = (read: Read): ToolDefinition[] => [
  tool({
    ...online,
    name: 'web.fetch',
    description: `Fetch a web page and read its main content as Markdown, without menus. Scripts are not run. ${LIMITS}`,
    parameters: object(
      { url },
      {
        extractionMode: choice(
          'full: all the content. structured: JSON with author, date, headings and content. minimal: the first 500 characters',
          ['full', 'structured', 'minimal'],
          { default: 'full' },
        ),
        headers,
        timeout,
        offset,
      },
    ),
    execute: (args, context) => read('fetchPage', args, context),
  }),
  tool({
    ...online,
    name: 'web.scrape',
    description: `Extract text or tables from part of a web page, chosen by heading or CSS selector. ${LIMITS}`,
    parameters: object(
      { url },
      {
        section: text('The heading of the section to take, or words from it'),
        format: choice('text gives Markdown, and tables gives JSON', ['text', 'tables'], { default: 'text' }),
        selector: text('A CSS selector'),
        max_length: integer('The most characters to return', { minimum: 1, default: 6000 }),
        timeout,
        offset,
      },
    ),
    execute: (args, context) => read('scrape', args, context),
  }),
  tool({
    ...online,
    name: 'web.extract_links',
    description: `List the links of a web page, as absolute URLs with their text. ${LIMITS}`,
    parameters: object(
      { url },
      { filter: text('"same-domain", or text that the URL or the link must contain'), timeout, offset },
    ),
    execute: (args, context) => read('extractLinks', args, context),
  }),
  tool({
    ...online,
    name: 'web.map',
    description: `Outline the structure of a web page by its headings, to choose a section for web_scrape. ${LIMITS}`,
    parameters: object({ url }, { timeout, offset }),
    execute: (args, context) => read('outline', args, context),
  }),
  tool({
    ...online,
    name: 'web.metadata',
    description: `Get a web page's title, description, author, feeds, Open Graph and Twitter tags, and JSON-LD. ${LIMITS}`,
    parameters: object({ url }, { timeout }),
    execute: (args, context) => read('metadata', args, context),
  }),
  tool({
    ...online,
    name: 'web.sitemap',
    description:
      "List a site's pages from its sitemap, following indexes. Give the sitemap's URL or the root of the site. " +
      'Reads up to 50 sitemaps of 50 MiB, and cuts a long result.',
    parameters: object(
      { url },
      { max_urls: integer('The most pages to list', { minimum: 1, default: 100 }), timeout, offset },
    ),
    execute: async (args, context) => (await import('./sitemap.js')).sitemap(args, context),
  }),
  tool({
    ...online,
    name: 'web.feed',
    description: `Read the entries of an RSS, Atom or JSON feed, or of the feed that a page links to. ${LIMITS}`,
    parameters: object(
      { url },
      { max_entries: integer('The most entries to list', { minimum: 1, default: 10 }), timeout, offset },
    ),
    execute: (args, context) => readFeed(read, args, context),
  }),
];

const pixels = { minimum: 1, maximum: 4096 } as const;

export function webTools(settings: Settings, worker: WorkerModule): ToolDefinition[] {
  const search = tool({
    ...online,
    name: 'web.search',
    description: 'Search the web. Returns the title, URL and a snippet of up to 20 results.',
    parameters: object(
      { query: text('What to search for', { pattern: '\\S' }) },
      {
        max_results: integer('How many results to return', { minimum: 1, maximum: 20, default: 5 }),
        timeout,
        include_answer: flag('Also ask for a short answer. Only Tavily gives one', { default: false }),
        freshness: choice('Only pages from the last such period', ['day', 'week', 'month', 'year']),
      },
    ),
    execute: async (args, context) => (await import('./search.js')).search(args, settings, context),
  });
  const screenshot = tool({
    ...online,
    name: 'web.screenshot',
    description:
      'Open a web page in a headless browser, with its JavaScript running. Returns a PNG screenshot of the ' +
      'viewport, or the rendered HTML, cut if it is long. The page may load 200 MiB.',
    parameters: object(
      { url },
      {
        format: choice('What to return', ['html', 'png'], { default: 'html' }),
        viewport: options({ width: integer('1280 by default', pixels), height: integer('720 by default', pixels) }),
        timeout,
        offset,
      },
    ),
    execute: async (args, context) => (await import('./screenshot.js')).screenshot(args, settings, context),
  });
  return [...pageTools(readingOn(worker)), search, screenshot];
}
