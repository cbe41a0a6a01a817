import type { Caller, Fields, Link } from './link.js';

const MOST_PAGES = 1000;

/** The items of a list in a result. A single item that stands in a list's place counts as one. */
export const itemsOf = (list: unknown): unknown[] => [list ?? []].flat();

/** The items of every page of an MCP list. Some servers give the same cursor for ever, and that ends the list too. */
export async function allItems(link: Link, method: string, field: string, caller: Caller): Promise<unknown[]> {
  const pages = new Map<unknown, Fields>();
  for (let cursor: unknown; !pages.has(cursor); cursor = pages.get(cursor)?.nextCursor || undefined) {
    if (pages.size === MOST_PAGES) throw new Error(`Its list goes on for more than ${MOST_PAGES} pages.`);
    pages.set(cursor, await link.request(method, { cursor }, caller));
  }
  return [...pages.values()].flatMap((page) => itemsOf(page[field]));
}
