import { isDeepStrictEqual } from 'node:util';
import { fault } from 'toolpack-runtime/plugin';
import type { SessionRecord, SessionStore } from '../shared/store.js';

export interface Copied {
  readonly images: number;
  readonly records: number;
}

/** Adds what `to` lacks, so that a copy that was cut short can be run again. */
export async function copyStore(from: SessionStore, to: SessionStore): Promise<Copied> {
  for (const containerId of await from.containers()) await to.addContainer(containerId);
  const images = await from.images({});
  let records = 0;
  for (const image of images) {
    const { sessionId } = image.record;
    // It would point past the end of a copy that is cut short. The next turn sets it again.
    await to.addImage({ ...image, bookmark: undefined });
    const present = recordsOf(to, sessionId);
    for await (const page of pagesOf(from, sessionId)) {
      const missing: SessionRecord[] = [];
      for (const record of page) {
        const { value: other } = await present.next();
        if (!other) missing.push(record);
        else if (!isDeepStrictEqual(record, other))
          throw fault('STORE_UNUSABLE', `The session ${sessionId} has gone on differently in the two stores.`);
      }
      if (missing.length > 0) await to.write(sessionId, { records: missing });
      records += missing.length;
    }
  }
  return { images: images.length, records };
}

async function* pagesOf(store: SessionStore, sessionId: string): AsyncGenerator<SessionRecord[]> {
  for (let count = 0; ; ) {
    const page = await store.read(sessionId, count);
    if (page.length === 0) return;
    count += page.length;
    yield page;
  }
}

async function* recordsOf(store: SessionStore, sessionId: string): AsyncGenerator<SessionRecord, undefined> {
  for await (const page of pagesOf(store, sessionId)) yield* page;
}
