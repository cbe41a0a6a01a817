import type { LookupFunction } from 'node:net';
import type { Run } from './run.js';

export interface FetchOptions {
  readonly method?: string;
  readonly headers?: Readonly<Record<string, string>>;
  readonly body?: string | Uint8Array;
  readonly signal?: AbortSignal;
  /** Counted after decompression. The default is 20 MiB. */
  readonly maxBytes?: number;
  /** For the whole exchange, redirects and body included. The default is 30 seconds. */
  readonly timeoutMs?: number;
  /** The run that it works for. Its person is then asked about a URL on this machine, which is otherwise refused. */
  readonly run?: Run;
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
  /** Resolves whatever the status is. */
  fetch(url: string, options?: FetchOptions): Promise<Fetched>;
  /**
   * For other protocols: rejects unless the policy lets this host be reached, and gives the `lookup` option for
   * `net.connect` that leads to the checked addresses only. Resolving the name again could give others.
   */
  admit(host: string, port: number, run?: Run): Promise<LookupFunction>;
}

declare module './plugin.js' {
  interface Services {
    network: Network;
  }
}

declare module './hooks.js' {
  interface ApprovalRequests {
    host: { readonly host: string; readonly port: number; readonly plan?: undefined };
  }
}
