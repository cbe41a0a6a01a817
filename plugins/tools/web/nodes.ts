import type { Htmlparser2TreeAdapterMap } from 'parse5-htmlparser2-tree-adapter';

export type Node = Htmlparser2TreeAdapterMap['node'];
export type Element = Htmlparser2TreeAdapterMap['element'];

export function isElement(node: Node): node is Element {
  return 'attribs' in node;
}

/** A node's text with its own white space, and a line break for each br. */
export function textOf(node: Node): string {
  if (node.type === 'text') return node.data;
  if (!isElement(node) || node.name === 'script' || node.name === 'style') return '';
  return node.name === 'br' ? '\n' : node.children.map(textOf).join('');
}

/** The elements of these names among `nodes` and below. Cheerio's `find` is quadratic in a node's children. */
export function elementsNamed(nodes: readonly Node[], names: RegExp, found: Element[] = []): Element[] {
  for (const node of nodes.filter(isElement)) {
    if (names.test(node.name)) found.push(node);
    elementsNamed(node.children, names, found);
  }
  return found;
}
