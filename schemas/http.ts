/** A request for any path but `/health`. Nobody has authenticated it. */
export interface HttpRequest {
  readonly method: string;
  /** Without the query, and not decoded. */
  readonly path: string;
  readonly query: URLSearchParams;
  /** With names in lower case. */
  readonly headers: Readonly<Record<string, string | readonly string[] | undefined>>;
  readonly body: AsyncIterable<Uint8Array>;
}

export interface HttpAnswer {
  /** The default is 200. */
  readonly status?: number;
  readonly headers?: Readonly<Record<string, string>>;
  readonly body?: string | Uint8Array;
}

declare module './plugin.js' {
  interface Hooks {
    httpRequest: Hook<'bail', HttpRequest, HttpAnswer>;
  }
}
