import { useEffect, useState } from 'preact/hooks';
import type { AdminName, AdminNotifications, AdminParams, AdminResults } from '../plugins/agents/shared/admin.js';
import { Topics } from '../plugins/agents/shared/topics.js';
import { Bus } from '../sdk/agents/bus.js';
import type { Socket } from '../sdk/agents/channel.js';
import { createClient } from '../sdk/agents/client.js';
import type { AgentX, SDKError, Unsubscribe } from '../sdk/agents/portable.js';
import { type LinkObserver, RemoteLink } from '../sdk/agents/remote.js';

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

function connect(token: string, report: (connection: Connection) => void): AgentX {
  const url = new URL('.', location.href).href.replace(/^http/, 'ws');
  const config = { headers: token ? { authorization: `Bearer ${token}` } : undefined };
  const [bus, listeners] = [new Bus(), new Topics<(params: never) => void>()];
  const admin: Admin = {
    request: (method, params) => link.requestOnce(method, params) as never,
    on: (method, handler) => listeners.add(method, handler),
  };
  let isAdmin = false;

  const opened = (isOnline: boolean): void =>
    report({ state: 'open', server: { agentx, admin: isAdmin ? admin : undefined, isOnline } });
  const ended = (error: Error): void =>
    report(
      (error as SDKError).code === 'UNAUTHORISED' ? { state: 'refused' } : { state: 'failed', message: error.message },
    );
  const observer: LinkObserver = {
    onConnected(welcome) {
      isAdmin = welcome.admin;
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
