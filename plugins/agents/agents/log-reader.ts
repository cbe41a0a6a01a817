import pLimit from 'p-limit';
import type { Bookmark, SessionStore } from '../shared/store.js';
import { Conversation } from './conversation.js';

/** Folds a session's log into a conversation, from its start or from a bookmark. */
export class LogReader {
  readonly #conversation: Conversation;
  readonly #oneAtATime = pLimit(1);

  constructor(
    private readonly store: SessionStore,
    private readonly sessionId: string,
    readonly from?: Bookmark,
  ) {
    this.#conversation = new Conversation(from);
  }

  /** The conversation, with all that has been stored up to now. */
  read(): Promise<Conversation> {
    const conversation = this.#conversation;
    return this.#oneAtATime(async () => {
      for (;;) {
        const records = await this.store.read(this.sessionId, conversation.records);
        if (records.length === 0) return conversation;
        for (const record of records) conversation.add(record);
      }
    });
  }
}
