import type { CheerioAPI } from 'cheerio';
import { type Element, elementsNamed, isElement, type Node, textOf } from './nodes.js';

/** Changes a page so that its text says what a browser would show. */
export function showAsBrowser($: CheerioAPI): void {
  const elements = elementsNamed($.root().contents().toArray(), /./);
  placeStreamedParts($, elements);
  for (const element of elements) {
    const { name, attribs } = element;
    // Collapsed, but there to be found and read.
    if (attribs.hidden?.toLowerCase() === 'until-found') $(element).removeAttr('hidden');
    if (name === 'template' && attribs.shadowrootmode) $(element).replaceWith($(element).contents().contents());
    else if (name === 'sup' || name === 'sub') markScript($, element);
    else if (name === 'math') spellFormula($, element);
  }
}

/** React streams a late part into a hidden element `S:1`, which a script moves to the template `B:1` or `P:1`. */
function placeStreamedParts($: CheerioAPI, elements: readonly Element[]): void {
  const byId = new Map(elements.map((element) => [element.attribs.id, element]));
  for (const part of elements) {
    const [, prefix, number] = /^(.*)S:(\w+)$/.exec(part.attribs.id ?? '') ?? [];
    const boundary = byId.get(`${prefix}B:${number}`);
    const place = boundary ?? byId.get(`${prefix}P:${number}`);
    if (number === undefined || place?.name !== 'template') continue;
    if (boundary) $(fallbackAfter(boundary)).remove();
    $(place).replaceWith($(part).contents());
  }
}

/** What is shown while the part is missing. Comments mark where it ends, and they nest. */
function fallbackAfter(boundary: Element): Node[] {
  const nodes: Node[] = [];
  for (let node = boundary.next, depth = 1; node; node = node.next) {
    if (node.type === 'comment') depth += node.data === '/$' ? -1 : Number(node.data.startsWith('$'));
    if (depth === 0) return nodes;
    nodes.push(node);
  }
  return [];
}

/** Run together, 10 and a raised 3 would read as 103. */
function markScript($: CheerioAPI, element: Element): void {
  const text = textOf(element).trim();
  if (/^(\[.*\]|st|nd|rd|th|[™®©*†‡]*)$/s.test(text)) return;
  const mark = element.name === 'sup' ? '^' : '_';
  const runsOn = element.next?.type === 'text' && /^\d/.test(element.next.data);
  if (/^[+\u2212-]?[\p{L}\p{N}]+$/u.test(text) && !runsOn) $(element).prepend(mark);
  else $(element).prepend(`${mark}(`).append(')');
}

const FORMULA_MARKS: Readonly<Record<string, string>> = { msup: '^', msub: '_', mfrac: '/' };

/** The author's TeX where the page has it. Otherwise the parts of a power or a fraction are at least kept apart. */
function spellFormula($: CheerioAPI, math: Element): void {
  const spell = (node: Node): string => {
    if (!isElement(node)) return textOf(node).trim();
    const parts = node.children.map(spell).filter(Boolean);
    const grouped = parts.map((part) => (/^[\p{L}\p{N}]+$/u.test(part) ? part : `(${part})`));
    if (node.name === 'msqrt') return `√(${parts.join('')})`;
    if (node.name === 'msubsup') return `${grouped[0]}_${grouped[1]}^${grouped[2]}`;
    return Object.hasOwn(FORMULA_MARKS, node.name) ? grouped.join(FORMULA_MARKS[node.name]) : parts.join('');
  };
  const tex = elementsNamed([math], /^annotation$/).find(({ attribs }) => attribs.encoding === 'application/x-tex');
  $(math).replaceWith($('<span>').text(math.attribs.alttext ?? (tex ? textOf(tex) : spell(math))));
}
