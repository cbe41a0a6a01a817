import { parseHtml } from './html.js';
import { toMarkdown } from './markdown.js';
import type { Page } from './page.js';

const SURROUNDINGS = 'nav, [role=navigation], [role=banner], [role=contentinfo], body > footer, body > aside';

/** Readability visits each element several times over, so a larger page is taken as it is. */
const MOST_ELEMENTS = 20_000;

/** The page without its menus and footers, as Markdown. */
export async function mainContent(page: Page): Promise<string> {
  const { $, base } = page;
  const marked = $('main, [role=main]').first();
  // Where the author has marked the content, guessing could only lose some of it.
  const article = marked.length === 0 && $('*').length <= MOST_ELEMENTS ? await guessArticle(page) : undefined;
  if (article) return toMarkdown(parseHtml(article)('body').toArray(), base);

  const whole = (): string => toMarkdown($('body').toArray(), base);
  const content = (marked.length > 0 ? marked : $('body')).clone();
  content.find(SURROUNDINGS).remove();
  return toMarkdown(content.toArray(), base) || whole();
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
