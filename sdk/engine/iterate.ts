import { AbortError, onAbort, type RunOptions, untilAborted } from 'toolpack-runtime/plugin';

/** Joins a run to the loop that reads it. */
export interface Feed<Item> extends Required<Pick<RunOptions, 'signal' | 'onEntry'>> {
  push(item: Item): void;
}

/**
 * Yields what a run pushes. The run does not go past an entry until the reader has caught up,
 * and leaving the iterator aborts it, so a reader that stops at a tool call keeps it from running.
 */
export async function* iterate<Item>(
  signal: AbortSignal | undefined,
  start: (feed: Feed<Item>) => Promise<void>,
): AsyncGenerator<Item> {
  const leaving = new AbortController();
  const stopListening = onAbort(signal, () => leaving.abort(signal?.reason));
  let queue: Item[] = [];
  let ended = false;
  let wakeReader: (() => void) | undefined;
  let wakeRun: (() => void) | undefined;

  const wake = (): void => {
    wakeReader?.();
    wakeReader = undefined;
  };
  const running = start({
    signal: leaving.signal,
    push(item) {
      queue.push(item);
      wake();
    },
    async onEntry(_entry, run) {
      if (wakeReader) return;
      const caughtUp = new Promise<void>((resolve) => {
        wakeRun = resolve;
      });
      await untilAborted(caughtUp, run.signal).catch(() => undefined);
    },
  });
  const settled = running
    .catch(() => undefined)
    .then(() => {
      ended = true;
      wake();
    });

  try {
    while (!ended || queue.length > 0) {
      if (queue.length === 0) {
        wakeRun?.();
        await new Promise<void>((resolve) => {
          wakeReader = resolve;
        });
      }
      const batch = queue;
      queue = [];
      for (const item of batch) if (!leaving.signal.aborted) yield item;
    }
    await running;
    if (leaving.signal.aborted) throw new AbortError(leaving.signal.reason);
  } finally {
    stopListening();
    // With a reason, because the default one costs every finished run a stack trace.
    leaving.abort(ended ? 'The run has ended.' : undefined);
    await settled;
  }
}
