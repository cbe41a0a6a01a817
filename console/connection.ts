import { useEffect, useState } from 'preact/hooks';
import type { AdminName, AdminNotifications, AdminParams, AdminResults } from '../plugins/agents/shared/admin.js';
import { Topics } from '../plugins/agents/shared/topics.js';
import type { Welcome } from '../plugins/agents/shared/wire.js';
import { Bus } from '../sdk/agents/bus.js';
import type { Socket } from '../sdk/agents/channel.js';
import { createClient } from '../sdk/agents/client.js';
import type { AgentX, SDKError, Unsubscribe } from '../sdk/agents/portable.js';
import { type LinkObserver, RemoteLink } from '../sdk/agents/remote.js';

export const REFUSED = 'The server refused the token. It is neither the one that it printed nor in server.tokens.';

export interface Admin {
  request<Name extends AdminName>(method: Name, params: AdminParams<Name>): Promise<AdminResults[Name]>;
  on<Name extends keyof AdminNotifications>(
    method: Name,
    handler: (params: AdminNotifications[Name]) => void,
  ): Unsubscribe;
}

export interface Server {
  readonly agentx: AgentX;
  /** Only for an admin. */
  readonly admin?: Admin;
  readonly containers: Welcome['containers'];
  /** While this is false, the link is trying to connect again. */
  readonly isOnline: boolean;
}

export type Connection =
  | { readonly state: 'connecting' | 'refused' }
  | { readonly state: 'failed'; readonly message: string }
  | { readonly state: 'open'; readonly server: Server };

/** Connects to the server that the page came from, and anew when the token or `attempt` changes. */
export function useConnection(token: string, attempt: number): Connection {
  const [connection, setConnection] = useState<Connection>({ state: 'connecting' });
  useEffect(() => {
    let isCurrent = true;
    setConnection({ state: 'connecting' });
    const agentx = connect(token, (next) => isCurrent && setConnection(next));
    return () => {
      isCurrent = false;
      void agentx.dispose();
    };
  }, [token, attempt]);
  return connection;
}

/** Tries a token on a connection of its own, so that the page's stays as it is. Rejects unless it is an admin's. */
export async function assertAdmin(token: string): Promise<void> {
  let agentx: AgentX | undefined;
  const tried = await new Promise<Connection>((resolve) => {
    agentx = connect(token, resolve);
  });
  void agentx?.dispose();
  if (tried.state === 'failed') throw new Error(tried.message);
  if (tried.state !== 'open') throw new Error(REFUSED);
  if (!tried.server.admin) throw new Error('This token is not an admin\'s: it lacks "admin": true in server.tokens.');
}

function connect(token: string, report: (connection: Connection) => void): AgentX {
  const url = new URL('.', location.href).href.replace(/^http/, 'ws');
  const config = { headers: token ? { authorization: `Bearer ${token}` } : undefined };
  const [bus, listeners] = [new Bus(), new Topics<(params: never) => void>()];
  const admin: Admin = {
    async request(method, params) {
      // The server would answer by closing the socket.
      if (new Blob([JSON.stringify(params)]).size > welcome.maxFrameBytes)
        throw new Error(`The request is larger than ${welcome.maxFrameBytes} bytes (server.maxFrameBytes).`);
      return link.requestOnce(method, params) as never;
    },
    on: (method, handler) => listeners.add(method, handler),
  };
  let welcome: Welcome;

  const opened = (isOnline: boolean): void =>
    report({
      state: 'open',
      server: { agentx, admin: welcome.admin ? admin : undefined, containers: welcome.containers, isOnline },
    });
  const ended = (error: Error): void =>
    report(
      (error as SDKError).code === 'UNAUTHORISED' ? { state: 'refused' } : { state: 'failed', message: error.message },
    );
  const observer: LinkObserver = {
    onConnected(given) {
      welcome = given;
      opened(true);
    },
    onDisconnected: (reason, isFinal) => (isFinal ? ended(reason) : opened(false)),
    onNotification(method, params) {
      for (const listener of listeners.of(method)) listener(params as never);
    },
  };

  const link: RemoteLink = new RemoteLink(url, config, (to) => new WebSocket(to) as Socket, bus.emit, observer);
  const agentx = createClient(link, bus, config);
  link.connect().catch(ended);
  return agentx;
}
