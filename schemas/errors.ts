import type { Message } from './completion.js';

const LINEAGE = Symbol.for('toolpack-runtime.error-lineage');

/**
 * The base of every error that the runtime throws. `instanceof` also works between two installed copies.
 * @example
 * if (error instanceof SDKError) console.error(error.code, error.message);
 */
export class SDKError extends Error {
  /** Names the class even where a bundler has renamed it. */
  static readonly id: string = 'SDKError';
  /** When `generate` or `stream` fails: the messages that the run had added, every call with its result. */
  declare readonly messages?: Message[];

  constructor(
    message: string,
    readonly code: string,
    readonly statusCode?: number,
    cause?: unknown,
  ) {
    super(message, cause === undefined ? undefined : { cause });
    const lineage: string[] = [];
    for (let type = new.target; type.id; type = Object.getPrototypeOf(type)) lineage.push(type.id);
    Object.defineProperties(this, {
      [LINEAGE]: { value: lineage },
      name: { value: new.target.id, writable: true, configurable: true },
    });
  }

  // biome-ignore-start lint/complexity/noThisInStatic: `this` is the class on the right of `instanceof`
  static override [Symbol.hasInstance](value: unknown): boolean {
    if (!Object.hasOwn(this, 'id')) return Object.prototype.isPrototypeOf.call(this.prototype, value as object);
    return (value as { [LINEAGE]?: string[] } | undefined)?.[LINEAGE]?.includes(this.id) ?? false;
  }
  // biome-ignore-end lint/complexity/noThisInStatic: see above
}

/**
 * The key is missing, or the provider refused it.
 * @example throw new AuthenticationError('Set ACME_API_KEY.');
 */
export class AuthenticationError extends SDKError {
  static override readonly id: string = 'AuthenticationError';
  constructor(message: string, cause?: unknown) {
    super(message, 'AUTHENTICATION_ERROR', 401, cause);
  }
}

/**
 * The provider asks for fewer requests. `retryAfter` is its delay in seconds, when it gave one.
 * @example throw new RateLimitError('Acme asks for fewer requests.', 30);
 */
export class RateLimitError extends SDKError {
  static override readonly id: string = 'RateLimitError';
  constructor(
    message: string,
    readonly retryAfter?: number,
    cause?: unknown,
  ) {
    super(message, 'RATE_LIMIT_ERROR', 429, cause);
  }
}

/**
 * The request is wrong as it stands, and sending it again will not help.
 * @example throw new InvalidRequestError('Acme takes no images.');
 */
export class InvalidRequestError extends SDKError {
  static override readonly id: string = 'InvalidRequestError';
  constructor(message: string, cause?: unknown) {
    super(message, 'INVALID_REQUEST_ERROR', 400, cause);
  }
}

/**
 * The conversation does not fit the model's context window.
 * @example throw new ContextOverflowError('The prompt is too long for acme-1.');
 */
export class ContextOverflowError extends InvalidRequestError {
  static override readonly id: string = 'ContextOverflowError';
  override readonly code: string = 'CONTEXT_OVERFLOW';
}

/**
 * The provider failed in a way that has no class of its own.
 * @example throw new ProviderError('Acme is overloaded.', 'PROVIDER_ERROR', 529);
 */
export class ProviderError extends SDKError {
  static override readonly id: string = 'ProviderError';
  constructor(message: string, code: string = 'PROVIDER_ERROR', statusCode: number = 500, cause?: unknown) {
    super(message, code, statusCode, cause);
  }
}

/**
 * The provider could not be reached, or its reply broke off.
 * @example throw new ConnectionError('Acme cannot be reached.', cause);
 */
export class ConnectionError extends SDKError {
  static override readonly id: string = 'ConnectionError';
  constructor(message: string, cause?: unknown) {
    super(message, 'CONNECTION_ERROR', 503, cause);
  }
}

/**
 * The provider stayed silent for too long.
 * @example throw new TimeoutError('Acme was silent for five minutes.');
 */
export class TimeoutError extends SDKError {
  static override readonly id: string = 'TimeoutError';
  constructor(message: string, cause?: unknown) {
    super(message, 'TIMEOUT_ERROR', 504, cause);
  }
}

/**
 * The model's answer does not fit the request's `output`. `text` is the last answer that it gave.
 * @example if (error instanceof InvalidOutputError) console.log(error.text);
 */
export class InvalidOutputError extends SDKError {
  static override readonly id: string = 'InvalidOutputError';
  constructor(
    message: string,
    readonly text: string,
  ) {
    super(message, 'OUTPUT_INVALID');
  }
}

/**
 * The run was aborted. `cause` is the signal's reason.
 * @example if (signal.aborted) throw new AbortError(signal.reason);
 */
export class AbortError extends SDKError {
  static override readonly id: string = 'AbortError';
  constructor(cause?: unknown) {
    super('The run was aborted.', 'ABORTED', undefined, cause);
  }
}
