// Parsing a large page takes seconds, which on the main thread every other run would have to wait for.
export { extractLinks, fetchPage, metadata, outline, scrape } from './reading.js';

export const feed = async (job: never): Promise<object> => (await import('./feed.js')).feed(job);
