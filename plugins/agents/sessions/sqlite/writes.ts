import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { fault } from 'toolpack-runtime/plugin';
import { isBusy, LOCK_RETRY_MS, LOCK_WAIT_MS } from './file.js';

/** Makes writes in order. SQLite's own way to wait for another program's lock would freeze this process. */
export class Writes {
  readonly #waiting = pLimit(1);

  /** `write` must be one transaction, since it may be begun again. */
  async make<Value>(write: () => Value): Promise<Value> {
    try {
      if (this.#waiting.activeCount + this.#waiting.pendingCount === 0) return write();
    } catch (error) {
      if (!isBusy(error)) throw error;
    }
    const deadline = performance.now() + LOCK_WAIT_MS;
    return this.#waiting(async () => {
      for (; ; await sleep(LOCK_RETRY_MS)) {
        try {
          return write();
        } catch (error) {
          if (!isBusy(error)) throw error;
          if (performance.now() > deadline)
            throw fault(
              'STORE_UNAVAILABLE',
              `Another program has kept the database locked for ${LOCK_WAIT_MS} ms.`,
              error,
            );
        }
      }
    });
  }
}
