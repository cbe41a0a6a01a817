import { cutText, messageOf, type ToolContext, type ToolOutput } from 'toolpack-runtime/plugin';
import { roomIn } from '../shared/results.js';
import { excerpt, goOnFrom, jsonList } from '../shared/web-results.js';
import { mainContent } from './article.js';
import type { Downloaded } from './download.js';
import { HEADING, headingOf, headingsOf, linksOf, metadataOf } from './facts.js';
import { oneLine } from './html.js';
import { toMarkdown } from './markdown.js';
import { type Element, elementsNamed, isElement, type Node } from './nodes.js';
import { type Page, toPage } from './page.js';
import { gridOf, hasHeader } from './tables.js';

/** A tool's arguments, with what it has downloaded and how long its result may be. */
export type Job<Args = unknown> = Args & Pick<ToolContext, 'maxChars'> & { readonly downloaded: Downloaded };
type Paged = Job<{ readonly offset: number }>;

const MINIMAL_CHARS = 500;
const NO_TEXT = '[The page has no text. If scripts draw it, use web_screenshot.]';

export async function fetchPage(args: Paged & { extractionMode: string }): Promise<unknown> {
  const { extractionMode: mode, offset, downloaded } = args;
  const most = mode === 'minimal' ? MINIMAL_CHARS : roomIn(args);
  if (!downloaded.isHtml) return excerpt(downloaded.text, offset, most);

  const page = toPage(downloaded);
  const { url, title } = page;
  const content = (await mainContent(page)) || NO_TEXT;
  if (mode !== 'structured') return `Title: ${cutText(title, 300)}\nURL: ${url}\n\n${excerpt(content, offset, most)}`;
  const { description, author, published } = metadataOf(page);
  const headings = headingsOf(page)
    .slice(0, 60)
    .map(({ text }) => cutText(text, 120));
  return {
    url,
    title,
    description,
    author,
    published,
    headings,
    content: excerpt(content, offset, Math.floor(most / 3)),
  };
}

export async function scrape(
  args: Paged & { section?: string; selector?: string; format: string; max_length: number },
): Promise<string> {
  const { section, selector, format, offset } = args;
  const most = Math.min(args.max_length, roomIn(args));
  const page = toPage(args.downloaded);
  const selected = selector ? select(page, selector) : page.$('body').toArray();
  const nodes = section ? sectionOf(page, selected, section) : selected;
  if (format === 'tables') return excerpt(JSON.stringify(tablesIn(page, nodes)), offset, most);

  const parts = section ? [nodes] : nodes.map((node) => [node]);
  const text = section || selector ? parts.map((part) => toMarkdown(part, page)).join('\n\n') : await mainContent(page);
  return excerpt(text.trim() || NO_TEXT, offset, most);
}

export async function extractLinks(args: Paged & { filter?: string }): Promise<ToolOutput> {
  const page = toPage(args.downloaded);
  const filter = args.filter?.toLowerCase() ?? '';
  const isWanted = ({ url, text }: { url: string; text: string }): boolean =>
    filter === 'same-domain'
      ? new URL(url).host === new URL(page.url).host
      : url.toLowerCase().includes(filter) || text.toLowerCase().includes(filter);
  const links = linksOf(page).filter(isWanted).slice(args.offset);
  return jsonList(links, args, (shown) => goOnFrom(args.offset + shown));
}

export async function outline(args: Paged): Promise<ToolOutput> {
  const headings = headingsOf(toPage(args.downloaded)).slice(args.offset);
  return jsonList(headings, args, (shown) => goOnFrom(args.offset + shown));
}

export async function metadata(args: Job): Promise<string> {
  return excerpt(JSON.stringify(metadataOf(toPage(args.downloaded))), 0, roomIn(args), 'http_get has the rest.');
}

/** The outermost matches, since one inside another would be given twice. */
function select({ $ }: Page, selector: string): Element[] {
  let matches: Set<Node>;
  try {
    // `find` never takes its argument for HTML, as `$` would.
    matches = new Set($.root().find(selector));
  } catch (error) {
    throw new Error(`"${selector}" is not a CSS selector: ${messageOf(error)}`);
  }
  if (matches.size === 0) throw new Error(`Nothing matches "${selector}". web_map shows the page's sections.`);
  const isInside = ({ parent }: Node): boolean => parent !== null && (matches.has(parent) || isInside(parent));
  return [...matches].filter(isElement).filter((match) => !isInside(match));
}

/** From a heading to the next of its rank or higher, however the page wraps its headings. */
function sectionOf(page: Page, within: Element[], name: string): Node[] {
  const headings = elementsNamed(within, HEADING).map((element) => ({ element, ...headingOf(element) }));
  const wanted = oneLine(name).toLowerCase();
  const start =
    headings.find(({ text, id }) => text.toLowerCase() === wanted || id?.toLowerCase() === wanted) ??
    headings.find(({ text }) => text.toLowerCase().includes(wanted));
  if (!start) {
    const known = headings.slice(0, 40).map(({ text }) => `"${text}"`);
    throw new Error(`No heading contains "${name}". The page has: ${known.join(', ')}`);
  }
  const end = headings.slice(headings.indexOf(start) + 1).find(({ level }) => level <= start.level)?.element;
  const aroundEnd = new Set<Node>(end ? page.$(end).parents() : []);
  const edges = new Set<Node>(within);
  const isEdge = (node: Node): boolean =>
    edges.has(node) || (!end && isElement(node) && /^(main|article)$/.test(node.name));
  const after = (node: Node): Node | null => (isEdge(node) ? null : (node.next ?? (node.parent && after(node.parent))));

  const nodes: Node[] = [];
  for (let node: Node | null = start.element; node && node !== end; ) {
    if (aroundEnd.has(node)) {
      node = (node as Element).firstChild;
    } else {
      nodes.push(node);
      node = after(node);
    }
  }
  return nodes;
}

function tablesIn({ $, base }: Page, nodes: readonly Node[]): object[] {
  const tables = elementsNamed(nodes, /^table$/);
  if (tables.length === 0) throw new Error('There is no table there.');
  return tables.map((table) => {
    const grid = gridOf(table, (cell) => oneLine(toMarkdown(cell.children, { base })));
    const caption = oneLine($(table).children('caption').text()) || undefined;
    return hasHeader(table) ? { caption, headers: grid[0], rows: grid.slice(1) } : { caption, rows: grid };
  });
}
