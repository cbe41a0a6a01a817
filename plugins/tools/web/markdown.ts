import { absolute, oneLine } from './html.js';
import { type Element, isElement, type Node, textOf } from './nodes.js';
import { gridOf } from './tables.js';

const UNSEEN = /^(head|script|style|noscript|template|svg|canvas|iframe|select)$/;
const BLOCK =
  /^(address|article|aside|dd|details|div|dl|dt|fieldset|figcaption|figure|footer|form|header|li|main|nav|p|section|summary|caption|tr|td|th)$/;
const MARKS: Readonly<Record<string, string>> = { strong: '**', b: '**', em: '*', i: '*', del: '~~', s: '~~' };

/** Each level makes every line inside it longer. */
const MOST_INDENTS = 10;

interface Scope {
  /** What relative URLs resolve against. */
  readonly base: string;
  readonly leftOut?: ReadonlySet<Node>;
  readonly indents?: number;
}

/** Nodes as Markdown for a model to read. Text is not escaped, so that names like snake_case can be copied from it. */
export function toMarkdown(nodes: readonly Node[], scope: Scope): string {
  return joined(nodes.map((node) => render(node, scope))).trim();
}

function render(node: Node, scope: Scope): string {
  if (node.type === 'text') return node.data.replace(/\s+/g, ' ');
  if (!isElement(node) || UNSEEN.test(node.name) || 'hidden' in node.attribs || scope.leftOut?.has(node)) return '';
  const { name, attribs, children } = node;
  const { indents = 0 } = scope;
  const isIndented = /^(blockquote|ul|ol)$/.test(name);
  const inner = isIndented ? { ...scope, indents: indents + 1 } : scope;
  const inside = (): string => joined(children.map((child) => render(child, inner)));

  if (/^h[1-6]$/.test(name)) return block(`${'#'.repeat(Number(name[1]))} ${oneLine(inside())}`);
  if (BLOCK.test(name) || (isIndented && indents >= MOST_INDENTS)) return block(inside());
  if (Object.hasOwn(MARKS, name)) return around(inside(), MARKS[name], MARKS[name]);
  switch (name) {
    case 'br':
      return '\n';
    case 'hr':
      return block('---');
    case 'code':
      return around(oneLine(textOf(node)), '`', '`');
    case 'pre':
      return block(codeBlock(node));
    case 'blockquote':
      return block(inside().trim().replace(/^/gm, '> '));
    case 'ul':
    case 'ol':
      return block(list(node, inner));
    case 'table':
      return block(table(node, scope) ?? inside());
    case 'a': {
      const target = attribs.href?.startsWith('#') ? undefined : link(attribs.href, scope.base);
      return target ? around(inside().replace(/\s+/g, ' '), '[', `](${target})`) : inside();
    }
    case 'img': {
      const source = link(attribs.src, scope.base);
      return source && attribs.alt !== '' ? `![${oneLine(attribs.alt)}](${source})` : '';
    }
    default:
      return inside();
  }
}

/** Where two pieces meet, only the larger of their gaps stays: a blank line, a line break or a space. */
function joined(pieces: readonly string[]): string {
  const parts: string[] = [];
  let gap = '';
  const widen = (space: string): void => {
    const breaks = (gap + space).replaceAll(' ', '').slice(0, 2);
    gap = breaks || (gap + space).slice(0, 1);
  };
  for (const piece of pieces) {
    widen(piece.slice(0, piece.length - piece.trimStart().length));
    if (piece.trim() === '') continue;
    parts.push(gap, piece.trim());
    gap = piece.slice(piece.trimEnd().length);
  }
  return parts.join('') + gap;
}

function block(text: string): string {
  return `\n\n${text.trim()}\n\n`;
}

/** Marks must touch the words, so the spaces at either end stay outside. */
function around(text: string, open: string = '', close: string = ''): string {
  const words = text.trim();
  return words ? text.replace(words, () => open + words + close) : text;
}

function link(reference: string | undefined, base: string): string | undefined {
  const url = absolute(reference, base);
  return url && /^(https?|mailto|tel):/.test(url) ? url : undefined;
}

function codeBlock(pre: Element): string {
  const code = textOf(pre).trimEnd();
  const classes = [pre, ...pre.children.filter(isElement)].map(({ attribs }) => attribs.class).join(' ');
  const fence = code.includes('```') ? '~~~~' : '```';
  return `${fence}${/\blang(?:uage)?-([\w+#-]+)/.exec(classes)?.[1] ?? ''}\n${code}\n${fence}`;
}

function list({ name, attribs, children }: Element, scope: Scope): string {
  let number = Number(attribs.start) || 1;
  const items = children.flatMap((child) => {
    const text = toMarkdown([child], scope);
    if (text === '') return [];
    const isItem = isElement(child) && child.name === 'li';
    const marker = !isItem ? '  ' : name === 'ol' ? `${number++}. ` : '- ';
    return [marker + text.replace(/\n(?=.)/g, `\n${' '.repeat(marker.length)}`)];
  });
  return items.join('\n');
}

/** Gives nothing for a table that only lays out a page. */
function table(element: Element, scope: Scope): string | undefined {
  if (element.children.some((child) => holds(child, /^(table|pre)$/))) return undefined;
  const [head, ...body] = gridOf(element, (cell) => oneLine(toMarkdown(cell.children, scope)).replaceAll('|', '\\|'));
  if (!head) return undefined;
  const caption = element.children.filter((child) => isElement(child) && child.name === 'caption');
  const lines = [head, head.map(() => '---'), ...body].map((cells) => `| ${cells.join(' | ')} |`);
  return `${toMarkdown(caption, scope)}\n\n${lines.join('\n')}`;
}

function holds(node: Node, names: RegExp): boolean {
  return isElement(node) && (names.test(node.name) || node.children.some((child) => holds(child, names)));
}
