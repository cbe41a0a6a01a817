import { AbortError } from '../errors.js';
import type { Awaitable } from './values.js';

/** Settles like `work`, or rejects with an `AbortError` as soon as `signal` aborts, even if `work` ignores it. */
export function untilAborted<Value>(work: Awaitable<Value>, signal: AbortSignal): Promise<Value> {
  return new Promise((resolve, reject) => {
    const stopListening = onAbort(signal, () => reject(new AbortError(signal.reason)));
    Promise.resolve(work).then(resolve, reject).then(stopListening);
  });
}

/** Calls `listener` when `signal` aborts, at once if it already has. Returns the way to stop listening. */
export function onAbort(signal: AbortSignal | undefined, listener: () => void): () => void {
  if (signal?.aborted) listener();
  else signal?.addEventListener('abort', listener, { once: true });
  return () => signal?.removeEventListener('abort', listener);
}

/** Settles like `work`, or rejects with the error of `tooLate` after `ms`. */
export function within<Value>(ms: number, work: Awaitable<Value>, tooLate: () => Error): Promise<Value> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(tooLate()), ms);
    Promise.resolve(work)
      .then(resolve, reject)
      .then(() => clearTimeout(timer));
  });
}
