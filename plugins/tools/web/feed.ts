import { parseFeed } from 'feedsmith';
import { cutText } from 'toolpack-runtime/plugin';
import { goOnFrom, jsonList } from '../shared/web-results.js';
import type { Downloaded } from './download.js';
import { feedsOf } from './facts.js';
import { absolute, oneLine, plainText } from './html.js';
import { toPage } from './page.js';
import type { Job } from './reading.js';

type Parsed = ReturnType<typeof parseFeed<string>>;

interface Entry {
  readonly title?: string;
  readonly link?: string;
  readonly published?: string;
  readonly author?: string;
  readonly summary?: string;
}

interface Feed {
  readonly title?: string;
  readonly entries: readonly Entry[];
}

const SUMMARY_CHARS = 500;

/** The entries as text, or the URL of the feed that a page links to, or neither. */
export function feed(args: Job<{ url: string; max_entries: number; offset: number }>): {
  content?: string;
  linked?: string;
} {
  const { url, downloaded, offset, max_entries: most } = args;
  const found = read(downloaded, offset, most);
  if (!found) return { linked: downloaded.isHtml ? feedsOf(toPage(downloaded))[0] : undefined };
  const { content } = jsonList(found.entries, args, (shown) => goOnFrom(offset + shown));
  return { content: `Feed: ${cutText(found.title ?? url, 300)}\n${content}` };
}

function read({ url, text }: Downloaded, offset: number, most: number): Feed | undefined {
  let parsed: Parsed;
  try {
    parsed = parseFeed(text.trimStart(), { maxItems: offset + most });
  } catch {
    return undefined;
  }
  const { title, entries } = unified(parsed, url);
  const tidy = (entry: Entry): Entry => ({
    ...entry,
    link: absolute(entry.link, url),
    summary: cutText(entry.summary ?? '', SUMMARY_CHARS) || undefined,
  });
  return { title, entries: entries.slice(offset).map(tidy) };
}

function unified({ format, feed }: Parsed, url: string): Feed {
  switch (format) {
    case 'atom': {
      const words = (text?: { value?: string; type?: string }): string | undefined =>
        text && (text.type?.includes('html') ? plainText(text.value) : oneLine(text.value));
      const base = absolute(feed.xml?.base, url) ?? url;
      const entries = (feed.entries ?? []).map((entry) => ({
        title: words(entry.title),
        link: absolute(
          entry.links?.find(({ rel = 'alternate' }) => rel === 'alternate')?.href,
          absolute(entry.xml?.base, base) ?? base,
        ),
        published: entry.published ?? entry.updated,
        author: (entry.authors ?? feed.authors)?.[0]?.name,
        summary: words(entry.summary ?? entry.content),
      }));
      return { title: words(feed.title), entries };
    }
    case 'json': {
      const entries = (feed.items ?? []).map((item) => ({
        title: item.title,
        link: item.url,
        published: item.date_published,
        author: item.authors?.[0]?.name,
        summary: item.summary ?? item.content_text ?? plainText(item.content_html),
      }));
      return { title: feed.title, entries };
    }
    default: {
      const entries = (feed.items ?? []).map((item) => ({
        title: item.title,
        link: item.link ?? ('guid' in item && /^https?:/.test(item.guid?.value ?? '') ? item.guid?.value : undefined),
        published: ('pubDate' in item && item.pubDate) || item.dc?.dates?.[0],
        author: item.dc?.creators?.[0] ?? ('authors' in item ? item.authors?.[0]?.name : undefined),
        summary: plainText(item.description ?? item.content?.encoded),
      }));
      return { title: feed.title, entries };
    }
  }
}
