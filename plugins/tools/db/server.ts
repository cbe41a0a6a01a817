import { type LookupFunction, Socket } from 'node:net';
import { unescape as percentDecode } from 'node:querystring';
import { demandsTls } from './tls.js';

/** A database server. A URL from the config goes to its driver, and one from a model is taken apart first. */
export type Server = { readonly url: string } | CheckedServer;

export interface CheckedServer {
  readonly host: string;
  readonly port: number;
  readonly user?: string;
  readonly password: string;
  readonly database?: string;
  /** Absent if the URL does not say, which leaves it to `PGSSLMODE`. */
  readonly tls?: boolean;
  /** Leads to the addresses that the policy has checked. */
  readonly lookup: LookupFunction;
}

export const CONNECT_TIMEOUT_MS = 10_000;

/** Drivers read more from a URL's query, such as another host, a local socket or files to send. None of it is taken. */
export function readServerUrl(written: string, defaultPort: number): Omit<CheckedServer, 'lookup'> {
  const url = URL.parse(written);
  if (!url?.hostname) throw new Error('Write the URL as scheme://user:password@host:port/database, percent-encoded.');
  const other = [...url.searchParams.keys()].find((name) => !/^ssl(-?mode)?$/i.test(name));
  if (other) throw new Error(`The URL option "${other}" works only for a connection named in database.connections.`);
  return {
    host: url.hostname.replace(/^\[|\]$/g, ''),
    port: Number(url.port || defaultPort),
    user: percentDecode(url.username) || undefined,
    password: percentDecode(url.password),
    database: percentDecode(url.pathname.slice(1)) || undefined,
    tls: url.search ? demandsTls(url.href) : undefined,
  };
}

/** A socket that connects to the checked addresses, whatever its `connect` is given. */
export function socketTo({ host, port, lookup }: CheckedServer): Socket & { connect(): Socket } {
  const socket = new Socket().setNoDelay();
  const connect = socket.connect.bind(socket, { host, port, lookup } as never);
  return Object.assign(socket, { connect: (): Socket => (connect as () => Socket)() });
}
