import type { Server } from 'node:http';
import type { Awaitable } from 'toolpack-runtime/plugin';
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

declare module 'toolpack-runtime/plugin' {
  interface Services {
    /** @internal */
    gateway: Gateway;
  }
}
