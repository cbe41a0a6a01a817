import { setImmediate as nextTurn } from 'node:timers/promises';
import { promisify } from 'node:util';
import { gunzip } from 'node:zlib';
import { Parser } from 'htmlparser2';
import { messageOf, type ToolContext, type ToolOutput } from 'toolpack-runtime/plugin';
import { decodeBody } from '../shared/http-body.js';
import { jsonList } from '../shared/web-results.js';
import { type Address, get } from './download.js';
import { absolute } from './html.js';

type Entry = Record<string, string> & { loc: string };

interface Sitemap {
  readonly pages: Entry[];
  readonly sitemaps: string[];
}

/** The protocol's own limit. */
const LARGEST_SITEMAP = 50 * 2 ** 20;
const MOST_FILES = 50;
/** Other runs get a turn after this many characters. */
const PIECE = 100_000;

export async function sitemap(
  { url, timeout, max_urls: most, offset }: Address & { max_urls: number; offset: number },
  context: ToolContext,
): Promise<ToolOutput> {
  const deadline = Date.now() + timeout;
  const read = (at: string): Promise<{ url: string; text: string }> =>
    download({ url: at, timeout: Math.max(1, deadline - Date.now()) }, context);
  const isSite = URL.canParse(url) && new URL(url).pathname === '/' && !new URL(url).search;
  // A set is walked in order while it grows, and an index that lists itself adds nothing to it.
  const files = new Set(isSite ? await announced(url, read) : [url]);
  const pages = new Map<string, Entry>();
  const failures: unknown[] = [];
  let visited = 0;

  for (const file of files) {
    if (pages.size > offset + most || visited === MOST_FILES || (visited > 0 && Date.now() >= deadline)) break;
    visited++;
    try {
      const found = await parseSitemap(await read(file));
      for (const entry of found.pages) pages.set(entry.loc, entry);
      for (const child of found.sitemaps) files.add(child);
    } catch (error) {
      context.signal.throwIfAborted();
      failures.push(error);
    }
  }
  if (pages.size === 0 && failures.length > 0) throw failures[0];

  const goOn = (shown: number): string => `For more, call again with offset ${offset + shown}.`;
  const listed = jsonList([...pages.values()].slice(offset, offset + most), context, goOn);
  const notes = failures
    .slice(0, 3)
    .map((error) => `[One of ${failures.length} sitemaps that failed: ${messageOf(error)}]`);
  if (pages.size > offset + most) {
    if (!listed.content.includes('\n[Cut')) notes.push(`[There are more pages. ${goOn(most)}]`);
  } else if (visited < files.size) {
    notes.push(
      `[${files.size - visited} sitemaps were not read, from ${[...files][visited]} on. Ask for each by its URL.]`,
    );
  }
  return { ...listed, content: [listed.content, ...notes].join('\n') };
}

/** The sitemaps that robots.txt names, or else the usual one. */
async function announced(site: string, read: (url: string) => Promise<{ text: string }>): Promise<string[]> {
  const { text } = await read(new URL('/robots.txt', site).href).catch(() => ({ text: '' }));
  const named = [...text.matchAll(/^[ \t]*sitemap[ \t]*:[ \t]*(\S+)/gim)].flatMap(
    ([, url]) => absolute(url, site) ?? [],
  );
  return named.length > 0 ? named : [new URL('/sitemap.xml', site).href];
}

async function download(address: Address, context: ToolContext): Promise<{ url: string; text: string }> {
  const { response, bytes } = await get(address, context, LARGEST_SITEMAP);
  const isGzip = bytes[0] === 0x1f && bytes[1] === 0x8b;
  const text = isGzip
    ? decodeBody({ headers: {} }, await promisify(gunzip)(bytes, { maxOutputLength: LARGEST_SITEMAP }))
    : decodeBody(response, bytes);
  return { url: response.url, text: text ?? '' };
}

async function parseSitemap({ url, text }: { url: string; text: string }): Promise<Sitemap> {
  const found: Sitemap = { pages: [], sitemaps: [] };
  if (/^\s*https?:/.test(text)) return { ...found, pages: Array.from(text.matchAll(/\S+/g), ([loc]) => ({ loc })) };

  const notSitemap = new Error(`${url} is not a sitemap. Give a sitemap's URL, or the root of the site.`);
  if (!/<(\w+:)?(urlset|sitemapindex)\b/.test(text)) throw notSitemap;
  const path: string[] = [];
  let fields = new Map<string, string>();
  const parser = new Parser(
    {
      onopentagname(name) {
        if (path.push(name.replace(/^.*:/, '')) > 32) throw notSitemap;
      },
      ontext(piece) {
        // Deeper fields, such as an image's own loc, belong to extensions.
        const field = path.length === 3 && path[2];
        if (field && /^(loc|lastmod|changefreq|priority)$/.test(field))
          fields.set(field, (fields.get(field) ?? '') + piece);
      },
      onclosetag() {
        const name = path.pop();
        if (path.length !== 1) return;
        const entry = Object.fromEntries([...fields].map(([field, value]) => [field, value.trim()]));
        const loc = absolute(entry.loc || undefined, url);
        if (loc && name === 'sitemap') found.sitemaps.push(loc);
        else if (loc) found.pages.push({ ...entry, loc });
        fields = new Map();
      },
    },
    { xmlMode: true },
  );
  for (let start = 0; start < text.length; start += PIECE, await nextTurn())
    parser.write(text.slice(start, start + PIECE));
  parser.end();
  return found;
}
