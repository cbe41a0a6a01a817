import {
  AbortError,
  AuthenticationError,
  ConnectionError,
  ContextOverflowError,
  InvalidRequestError,
  messageOf,
  ProviderError,
  RateLimitError,
  SDKError,
  TimeoutError,
} from 'toolpack-runtime/plugin';

/** An error as JSON. */
export interface ErrorData {
  readonly name: string;
  readonly code: string;
  readonly message: string;
  readonly statusCode?: number;
  readonly retryAfter?: number;
}

export function toErrorData(thrown: unknown): ErrorData {
  if (!(thrown instanceof SDKError)) return { name: 'SDKError', code: 'RUN_FAILED', message: messageOf(thrown) };
  const { name, code, message, statusCode, retryAfter } = thrown as RateLimitError;
  return { name, code, message, statusCode, retryAfter };
}

const CLASSES = [
  AbortError,
  AuthenticationError,
  ConnectionError,
  ContextOverflowError,
  InvalidRequestError,
  ProviderError,
  RateLimitError,
  TimeoutError,
];

/** The error again, as an instance of its class. */
export function fromErrorData({ name, code, message, statusCode, retryAfter }: ErrorData): SDKError {
  const type = CLASSES.find(({ id }) => id === name) ?? SDKError;
  const error: SDKError = Reflect.construct(SDKError, [message, code, statusCode], type);
  return retryAfter === undefined ? error : Object.assign(error, { retryAfter });
}

/** Also for what is another tenant's, so that nobody can tell the two apart. */
export function notFound(what: 'image' | 'agent' | 'session' | 'open question', id: string): SDKError {
  return new SDKError(`There is no ${what} "${id}".`, 'NOT_FOUND', 404);
}

export function superseded(): SDKError {
  return new SDKError('Another process has taken over this session, or it was deleted.', 'TURN_SUPERSEDED', 409);
}
