export interface FetchOptions {
  readonly method?: string;
  readonly headers?: Readonly<Record<string, string>>;
  readonly body?: string | Uint8Array;
  readonly signal?: AbortSignal;
  /** Counted after decompression. */
  readonly maxBytes?: number;
  /** For the whole exchange, redirects and body included. */
  readonly timeoutMs?: number;
}

export interface Fetched {
  /** Where the redirects ended. */
  readonly url: string;
  readonly status: number;
  /** Names are in lower case. */
  readonly headers: Readonly<Record<string, string>>;
  /** Read one of these two, once. */
  readonly body: AsyncIterable<Uint8Array>;
  bytes(): Promise<Uint8Array>;
}

/** Fetches URLs that a model or a user chose, within the address policy and within limits of size and time. */
export interface Network {
  fetch(url: string, options?: FetchOptions): Promise<Fetched>;
}

declare module './plugin.js' {
  interface Services {
    network: Network;
  }
}
