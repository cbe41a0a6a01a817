import { parseHtml } from './html.js';
import { toMarkdown } from './markdown.js';
import { elementsNamed, textOf } from './nodes.js';
import type { Page } from './page.js';

const SURROUNDINGS = 'nav, [role=navigation], [role=banner], [role=contentinfo], body > footer, body > aside';

/** Readability visits each element several times over, so a larger page is taken as it is. */
const MOST_ELEMENTS = 20_000;
const MOST_TEXT = 1_000_000;

/** The page without its menus and footers, as Markdown. */
export async function mainContent(page: Page): Promise<string> {
  const { $, base } = page;
  const body = $('body').toArray();
  const marked = $('main, [role=main]').toArray().slice(0, 1);
  const isSmall = elementsNamed(body, /./).length <= MOST_ELEMENTS && body.map(textOf).join('').length <= MOST_TEXT;
  // Where the author has marked the content, guessing could only lose some of it.
  const article = marked.length === 0 && isSmall ? await guessArticle(page) : undefined;
  if (article) return toMarkdown(parseHtml(article)('body').toArray(), { base });
  return (
    toMarkdown(marked.length > 0 ? marked : body, { base, leftOut: new Set($(SURROUNDINGS)) }) ||
    toMarkdown(body, { base })
  );
}

async function guessArticle({ $ }: Page): Promise<string | undefined> {
  const [{ Readability, isProbablyReaderable }, { parseHTML }] = await Promise.all([
    import('@mozilla/readability'),
    import('linkedom'),
  ]);
  // Without the head, Readability has no base URL to apply and no title for which to drop the heading.
  const { document } = parseHTML(`<html><head></head>${$.html($('body'))}</html>`);
  if (!isProbablyReaderable(document)) return undefined;
  return new Readability(document, { keepClasses: true }).parse()?.content ?? undefined;
}
