import { absolute, oneLine } from './html.js';
import { type Element, elementsNamed, textOf } from './nodes.js';
import type { Page } from './page.js';

export interface Heading {
  readonly level: number;
  readonly text: string;
  readonly id?: string;
}

export const HEADING = /^h[1-6]$/;

export function headingOf(element: Element): Heading {
  return { level: Number(element.name[1]), text: oneLine(textOf(element)), id: element.attribs.id };
}

export function headingsOf({ $ }: Page): Heading[] {
  return elementsNamed($('body').toArray(), HEADING)
    .map(headingOf)
    .filter(({ text }) => text !== '');
}

/** Each target once, in the order of the page, without scripts and jumps within the page. */
export function linksOf({ $, base }: Page): { url: string; text: string }[] {
  const links = new Map<string, string>();
  for (const anchor of $<Element, string>('a[href], area[href]')) {
    const { href = '', title, alt, 'aria-label': label } = anchor.attribs;
    const url = absolute(href, base);
    if (!url || /^\s*#/.test(href) || /^(javascript|data):/.test(url) || links.get(url)) continue;
    links.set(
      url,
      oneLine(textOf(anchor)) || oneLine(label ?? title ?? alt ?? elementsNamed([anchor], /^img$/)[0]?.attribs.alt),
    );
  }
  return [...links].map(([url, text]) => ({ url, text }));
}

export function feedsOf({ $, base }: Page): string[] {
  return $<Element, string>('link[rel~=alternate i][type][href]')
    .toArray()
    .filter(({ attribs }) => /rss|atom|feed\+json/i.test(attribs.type ?? ''))
    .flatMap(({ attribs }) => absolute(attribs.href, base) ?? []);
}

export function metadataOf(
  page: Page,
): Record<string, unknown> & { description?: string; author?: string; published?: string } {
  const { $, url, base, title } = page;
  const tags = new Map<string, string>();
  for (const { attribs } of $<Element, string>('meta[content]')) {
    const name = (attribs.property ?? attribs.name)?.toLowerCase();
    const content = oneLine(attribs.content);
    const isUrl = /:(image|url|video|audio)$/.test(name ?? '');
    if (name && !tags.has(name)) tags.set(name, (isUrl && absolute(content, base)) || content);
  }
  const group = (prefix: string): object =>
    Object.fromEntries(
      [...tags].filter(([name]) => name.startsWith(prefix)).map(([name, value]) => [name.slice(prefix.length), value]),
    );
  return {
    url,
    title: title || tags.get('og:title'),
    description: tags.get('description') ?? tags.get('og:description'),
    author: tags.get('author') ?? tags.get('article:author'),
    published: tags.get('article:published_time'),
    keywords: tags.get('keywords'),
    language: $('html').attr('lang'),
    canonical: absolute($('link[rel~=canonical i]').attr('href'), base),
    feeds: feedsOf(page),
    openGraph: group('og:'),
    twitter: group('twitter:'),
    jsonLd: $('script[type="application/ld+json" i]')
      .toArray()
      .flatMap((script) => parsedOrNothing($(script).text())),
  };
}

/** Sites often publish broken JSON-LD, which must not cost the rest of their metadata. */
function parsedOrNothing(json: string): unknown[] {
  try {
    return [JSON.parse(json)].flat();
  } catch {
    return [];
  }
}
