import type { Server } from 'node:http';
import type { Awaitable } from '../support/values.js';
import type { Grant } from './rpc.js';

export interface Credentials {
  /** With names in lower case. */
  readonly headers: Readonly<Record<string, string | undefined>>;
  /** As the client gave it. */
  readonly context: Readonly<Record<string, unknown>>;
}

/** Says what a client may reach, or refuses it with `null`. */
export type Authenticate = (credentials: Credentials) => Awaitable<Grant | null | undefined>;

export interface Attachment {
  /** An HTTP server of yours to take WebSocket connections from. It stays yours to start and to close. */
  readonly server?: Server;
  /** The path of those connections. The default is `/ws`. */
  readonly wsPath?: string;
}

export interface Listener {
  /** Resolves to the `ws://` URL. Port 0 takes any free one. */
  listen(port?: number, host?: string): Promise<string>;
  /** Takes no new connections or messages, and waits for the turns under way, for `server.drainMs` at most. */
  drain(): Promise<void>;
  close(): Promise<void>;
}

export interface Gateway {
  /** Whether the config lists tokens. */
  readonly hasTokens: boolean;
  authenticate(credentials: Credentials): Promise<Grant | undefined>;
  /** The listener outlasts a reload, and always goes by the newest settings for new connections. */
  open(attachment?: Attachment): Promise<Listener>;
}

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

declare module '../plugin.js' {
  interface Hooks {
    httpRequest: Hook<'bail', HttpRequest, HttpAnswer>;
  }

  interface Services {
    /** @internal */
    gateway: Gateway;
  }
}
