import { type CheerioAPI, load } from 'cheerio';
import { adapter } from 'parse5-htmlparser2-tree-adapter';

/** Browsers stop nesting here too. Beyond it, the time that parsing takes grows with the square of the depth. */
const DEEPEST = 512;
const MOST_ELEMENTS = 200_000;

export function parseHtml(html: string): CheerioAPI {
  let depth = 0;
  let count = 0;
  const onItemPush = (): void => {
    if (++depth > DEEPEST) throw new Error(`The page nests elements more than ${DEEPEST} deep. Read it with http_get.`);
    if (++count > MOST_ELEMENTS) throw new Error(`The page has over ${MOST_ELEMENTS} elements. Read it with http_get.`);
  };
  return load(html, { treeAdapter: { ...adapter, onItemPush, onItemPop: () => void depth-- } });
}

export function oneLine(text: string = ''): string {
  return text.replace(/\s+/g, ' ').trim();
}

/** The words of a piece of HTML. */
export function plainText(html: string = ''): string {
  const $ = parseHtml(html);
  $('script, style').remove();
  $('br, p, div, li').after(' ');
  return oneLine($.root().text());
}

/** `reference` as a browser would resolve it, or nothing if it is no URL. */
export function absolute(reference: string | undefined, base: string): string | undefined {
  return reference === undefined ? undefined : URL.parse(reference, base)?.href;
}
