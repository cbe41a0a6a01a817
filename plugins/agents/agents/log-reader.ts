import pLimit from 'p-limit';
import type { SessionRecord, SessionStore } from '../shared/store.js';

interface Fold {
  /** How many records of the log it has got to. */
  readonly records: number;
  add(record: SessionRecord): unknown;
}

/** Folds a session's log into a value, from wherever that has got to. */
export class LogReader<Value extends Fold> {
  readonly #oneAtATime = pLimit(1);

  constructor(
    private readonly store: SessionStore,
    private readonly sessionId: string,
    readonly value: Value,
  ) {}

  /** The value, with all that has been stored up to now. */
  read(): Promise<Value> {
    const { value } = this;
    return this.#oneAtATime(async () => {
      for (;;) {
        const records = await this.store.read(this.sessionId, value.records);
        if (records.length === 0) return value;
        for (const record of records) value.add(record);
      }
    });
  }
}
