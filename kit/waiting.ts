import { AbortError } from '../schemas/errors.js';
import type { Awaitable } from '../schemas/plugin.js';

/**
 * Settles like `work`, or rejects with an `AbortError` as soon as `signal` aborts, even if `work` ignores it.
 * @example const rows = await untilAborted(pool.query(sql), signal);
 */
export function untilAborted<Value>(work: Awaitable<Value>, signal: AbortSignal): Promise<Value> {
  return new Promise((resolve, reject) => {
    const stopListening = onAbort(signal, () => reject(new AbortError(signal.reason)));
    Promise.resolve(work).then(resolve, reject).then(stopListening);
  });
}

/**
 * Calls `listener` when `signal` aborts, at once if it already has. Returns the way to stop listening.
 * @example const stopListening = onAbort(signal, () => socket.destroy());
 */
export function onAbort(signal: AbortSignal | undefined, listener: () => void): () => void {
  if (signal?.aborted) listener();
  else signal?.addEventListener('abort', listener, { once: true });
  return () => signal?.removeEventListener('abort', listener);
}

/**
 * Settles like `work`, or rejects with the error of `tooLate` after `ms`.
 * @example await within(5000, server.close());
 */
export function within<Value>(
  ms: number,
  work: Awaitable<Value>,
  tooLate: () => Error = () => new Error(`It did not finish in ${ms} ms.`),
): Promise<Value> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(tooLate()), ms);
    Promise.resolve(work)
      .then(resolve, reject)
      .then(() => clearTimeout(timer));
  });
}
