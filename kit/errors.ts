import { SDKError } from '../schemas/errors.js';

/**
 * An error with a code that programs can test. It passes through hooks and runs as it is.
 * @example
 * throw fault('BUDGET_EXCEEDED', 'This team has no requests left today.');
 */
export function fault(code: string, message: string, cause?: unknown): SDKError {
  return new SDKError(message, code, undefined, cause);
}

/**
 * The message of anything that can be thrown.
 * @example save().catch((error) => ctx.log.warn(messageOf(error)));
 */
export function messageOf(thrown: unknown): string {
  const message = (thrown as { message?: unknown } | undefined)?.message;
  return typeof message === 'string' && message ? message : String(thrown);
}

/**
 * Gives a result its `error`, out of sight of `JSON.stringify`: an exception may be circular, or hold a request's keys.
 * @example return withError({ content: 'It failed.', isError: true }, thrown);
 */
export function withError<Result extends object>(result: Result, error: unknown): Result {
  return error === undefined ? result : Object.defineProperty(result, 'error', { value: error, configurable: true });
}
