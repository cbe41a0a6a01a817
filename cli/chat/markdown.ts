import { Lexer, type MarkedToken, type Token, type Tokens } from 'marked';
import stringWidth from 'string-width';
import { fold, hang, type Layout, wrap } from './layout.js';

/** Markdown blocks as rows of at most `width` columns. */
export function renderBlocks(tokens: readonly Token[], layout: Layout, width = layout.width, gap = ['']): string[] {
  return tokens
    .map((token) => renderBlock(token as MarkedToken, layout, width))
    .filter((rows) => rows.length > 0)
    .flatMap((rows, at) => (at === 0 ? rows : [...gap, ...rows]));
}

export const parse = (source: string): Token[] => Lexer.lex(source, { gfm: true });

/** Deeper nesting than leaves this much room is shown as it was written. */
const NARROWEST = 8;

function renderBlock(token: MarkedToken, layout: Layout, width: number): string[] {
  if (width < NARROWEST) return wrap(layout.text(token.raw.trim()), width);
  switch (token.type) {
    case 'space':
    case 'checkbox':
      return [];
    case 'heading': {
      const title = inline(token.tokens, layout);
      return wrap(layout.hasColour ? layout.paint('bold', title) : `${'#'.repeat(token.depth)} ${title}`, width);
    }
    case 'paragraph':
    case 'text':
      return wrap(token.tokens ? inline(token.tokens, layout) : layout.text(token.text), width);
    case 'code':
      // Only spaces stand before code, so that it can be copied.
      return layout
        .text(token.text)
        .split('\n')
        .flatMap((line) => fold(line, width - 2))
        .map((row) => `  ${layout.paint('cyan', row)}`);
    case 'blockquote':
      return renderBlocks(token.tokens, layout, width - 2).map((row) => `${layout.paint('dim', '│')} ${row}`);
    case 'list':
      return token.items.flatMap((item, at) => {
        const bullet = token.ordered ? `${Number(token.start) + at}. ` : '• ';
        const marker = item.task ? `${bullet}[${item.checked ? 'x' : ' '}] ` : bullet;
        const rows = renderBlocks(item.tokens, layout, width - marker.length, token.loose ? [''] : []);
        return [...(token.loose && at > 0 ? [''] : []), ...hang(marker, rows.length > 0 ? rows : [''])];
      });
    case 'table':
      return renderTable(token, layout, width);
    case 'hr':
      return [layout.paint('dim', '─'.repeat(Math.min(width, 24)))];
    default:
      return wrap(layout.text(token.raw.trim()), width);
  }
}

function renderTable({ header, rows, align }: Tokens.Table, layout: Layout, width: number): string[] {
  const titles = header.map(({ tokens }) => layout.paint('bold', inline(tokens, layout)));
  const body = rows.map((row) => row.map(({ tokens }) => inline(tokens, layout)));
  const widths = titles.map((title, at) =>
    Math.max(stringWidth(title), ...body.map((row) => stringWidth(row[at] ?? ''))),
  );
  if (widths.reduce((sum, each) => sum + each + 2, -2) > width) {
    if (body.length === 0) return wrap(titles.join(', '), width);
    const records = body.map((row) => row.flatMap((cell, at) => wrap(`${titles[at]}: ${cell}`, width)));
    return records.flatMap((record, at) => (at === 0 ? record : ['', ...record]));
  }
  const pad = (cell: string, at: number): string => {
    const space = ' '.repeat((widths[at] ?? 0) - stringWidth(cell));
    return align[at] === 'right' ? space + cell : cell + space;
  };
  const rule = widths.map((each) => layout.paint('dim', '─'.repeat(each)));
  return [titles, rule, ...body].map((row) => row.map(pad).join('  ').trimEnd());
}

function inline(tokens: readonly Token[], layout: Layout): string {
  return (tokens as MarkedToken[]).map((token) => span(token, layout)).join('');
}

const ENTITIES: Readonly<Record<string, string>> = {
  '&amp;': '&',
  '&lt;': '<',
  '&gt;': '>',
  '&quot;': '"',
  '&nbsp;': ' ',
};
const EMPHASIS = { strong: 'bold', em: 'italic', del: 'strikethrough' } as const;

function span(token: MarkedToken, layout: Layout): string {
  switch (token.type) {
    case 'strong':
    case 'em':
    case 'del': {
      const content = inline(token.tokens, layout);
      return token.type === 'del' && !layout.hasColour ? `~~${content}~~` : layout.paint(EMPHASIS[token.type], content);
    }
    case 'codespan':
      return layout.text(layout.hasColour ? token.text : token.raw, 'cyan');
    // The address is always shown, so that a label cannot disguise it.
    case 'link':
    case 'image':
      return token.href.replace(/^mailto:/, '') === token.text
        ? layout.text(token.text, 'underline')
        : `${inline(token.tokens, layout)} ${layout.text(`(${token.href})`, 'dim')}`;
    case 'br':
      return '\n';
    case 'checkbox':
      return '';
    case 'text':
      return layout.text(token.text.replace(/&\w+;/g, (entity) => ENTITIES[entity] ?? entity));
    case 'escape':
      return layout.text(token.text);
    default:
      return layout.text(token.raw);
  }
}
