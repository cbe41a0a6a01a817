const MOST_PAGES = 1000;

/** Every page of an MCP list. Some servers give the same cursor for ever, and that ends the list too. */
export async function allPages<Page extends { nextCursor?: string }>(
  read: (params: { cursor?: string }) => Promise<Page>,
): Promise<Page[]> {
  const pages = new Map<string | undefined, Page>();
  for (let cursor: string | undefined; !pages.has(cursor); cursor = pages.get(cursor)?.nextCursor || undefined) {
    if (pages.size === MOST_PAGES) throw new Error(`Its list goes on for more than ${MOST_PAGES} pages.`);
    pages.set(cursor, await read({ cursor }));
  }
  return [...pages.values()];
}
