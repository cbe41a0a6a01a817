import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { onAbort, untilAborted } from 'toolpack-runtime/plugin';
import type { Connection, Outcome, Statement } from './statement.js';

const MOST_CONNECTIONS = 4;
const IDLE_MS = 30_000;
const CANCEL_EVERY_MS = 250;
const CANCEL_ATTEMPTS = 12;

/** The connections to one database. The drivers' own pools can neither cancel a statement nor serve all three engines. */
export class Pool {
  readonly #limit = pLimit(MOST_CONNECTIONS);
  readonly #idle = new Map<Connection, NodeJS.Timeout>();
  #isClosed = false;

  constructor(private readonly connect: () => Promise<Connection>) {}

  /** On abort it rejects with the signal's reason once the statement has stopped, unless that finished after all. */
  run(statement: Statement, signal: AbortSignal): Promise<Outcome> {
    return this.#limit(async () => {
      const connection = await this.#acquire(signal);
      const running = connection.run(statement);
      try {
        return await untilAborted(running, signal);
      } catch (error) {
        if (!signal.aborted) throw error;
        // A change that has committed must not be called cancelled, or it would be made again.
        const ended = await stop(connection, running);
        if (ended?.status === 'fulfilled') return ended.value;
        if (ended) throw signal.reason;
        throw new Error('The server did not confirm that the statement has stopped. It may still take effect.');
      } finally {
        this.#release(connection);
      }
    });
  }

  /** Waits for statements that are being cancelled, so that none outlives the runtime. */
  async close(): Promise<void> {
    this.#isClosed = true;
    while (this.#limit.activeCount > 0) await sleep(10);
    await Promise.all([...this.#idle.keys()].map((connection) => this.#take(connection).close()));
  }

  async #acquire(signal: AbortSignal): Promise<Connection> {
    signal.throwIfAborted();
    for (const connection of [...this.#idle.keys()].reverse()) if (this.#take(connection).isUsable) return connection;
    const connecting = this.connect();
    const keepForLater = (): void => void connecting.then((late) => this.#release(late)).catch(() => {});
    const stopListening = onAbort(signal, keepForLater);
    return untilAborted(connecting, signal)
      .catch((error: unknown) => Promise.reject(signal.aborted ? signal.reason : error))
      .finally(stopListening);
  }

  #release(connection: Connection): void {
    if (this.#isClosed || !connection.isUsable) void connection.close();
    else this.#idle.set(connection, setTimeout(() => void this.#take(connection).close(), IDLE_MS).unref());
  }

  #take(connection: Connection): Connection {
    clearTimeout(this.#idle.get(connection));
    this.#idle.delete(connection);
    return connection;
  }
}

/** A request to cancel can overtake the statement and find nothing to stop, so it is repeated. */
async function stop(
  connection: Connection,
  running: Promise<Outcome>,
): Promise<PromiseSettledResult<Outcome> | undefined> {
  const ending = Promise.allSettled([running]).then(([settled]) => settled);
  let ended: PromiseSettledResult<Outcome> | undefined;
  for (let attempt = 0; attempt < CANCEL_ATTEMPTS && !ended; attempt++) {
    connection.cancel().catch(() => {});
    ended = await Promise.race([ending, sleep(CANCEL_EVERY_MS, undefined)]);
  }
  await connection.close();
  return ended;
}
