/** A request for any path but `/health`. Nobody has authenticated it. */
export interface HttpRequest {
  readonly method: string;
  /** Without the query, and not decoded. */
  readonly path: string;
  readonly query: URLSearchParams;
  /** With names in lower case. */
  readonly headers: Readonly<Record<string, string | readonly string[] | undefined>>;
  readonly body: AsyncIterable<Uint8Array>;
  /** Aborts when the client hangs up, the server stops or the answer is complete. */
  readonly signal: AbortSignal;
}

export interface HttpAnswer {
  /** The default is 200. */
  readonly status?: number;
  readonly headers?: Readonly<Record<string, string>>;
  /** A stream or an async generator is sent as it comes, no faster than the client reads. */
  readonly body?: string | Uint8Array | AsyncIterable<string | Uint8Array>;
}

declare module './plugin.js' {
  interface Hooks {
    httpRequest: Hook<'bail', HttpRequest, HttpAnswer>;
    /** Before the server takes its first client. */
    serverStart: Hook<'series', undefined>;
  }
}
