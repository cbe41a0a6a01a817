import { once } from 'node:events';
import { createServer, type IncomingMessage, request, type ServerResponse } from 'node:http';
import { type AddressInfo, connect, type Server, type Socket } from 'node:net';
import { pipeline } from 'node:stream/promises';
import { messageOf, type Network } from 'toolpack-runtime/plugin';
import { type AddressPolicy, addressPolicy, bareHost, listedIn } from './address-policy.js';
import { admitting } from './lookup.js';

const MOST_CONNECTIONS = 256;
const MOST_REMEMBERED = 10;

/** An HTTP proxy, which is a confined process's only way out of its own network. */
export class HostProxy {
  /** Each `host:port` that was asked for in vain. */
  readonly refused = new Set<string>();
  /** What leads programs to it. */
  readonly variables: Readonly<Record<string, string>>;
  readonly #isListed: AddressPolicy;
  readonly #admit: Network['admit'];
  readonly #sockets = new Set<Socket>();

  constructor(
    hosts: readonly string[],
    private readonly listener: Server,
  ) {
    this.#isListed = listedIn(hosts);
    // Anyone can point a name at this machine, so a wildcard covers only public addresses.
    this.#admit = admitting(addressPolicy(hosts.filter((host) => !host.includes('*'))));

    const http = createServer((asked, answer) => void this.#forward(asked, answer));
    http.on('connect', (asked, client, head) => void this.#tunnel(asked, client as Socket, head));
    listener.maxConnections = MOST_CONNECTIONS;
    listener.on('connection', (client) => http.emit('connection', this.#track(client.unref())));
    listener.on('error', () => {}).unref();

    const url = `http://127.0.0.1:${(listener.address() as AddressInfo).port}`;
    const own = ['localhost', '127.0.0.1', '::1'].filter((name) => !hosts.some((host) => host.includes(name))).join();
    this.variables = {
      ...{ HTTP_PROXY: url, http_proxy: url, HTTPS_PROXY: url, https_proxy: url },
      ...{ NO_PROXY: own, no_proxy: own, NODE_USE_ENV_PROXY: '1' },
    };
  }

  close(): void {
    this.listener.close();
    for (const socket of this.#sockets) socket.destroy();
  }

  async #tunnel({ url }: IncomingMessage, client: Socket, head: Buffer): Promise<void> {
    try {
      const site = await this.#connect(new URL(`http://${url}`), client);
      client.write('HTTP/1.1 200 Connected\r\n\r\n');
      site.write(head);
      site.on('error', () => client.destroy());
      client.pipe(site).pipe(client);
    } catch (error) {
      client.end(`HTTP/1.1 ${statusOf(error)} Not connected\r\n\r\n`);
    }
  }

  async #forward(asked: IncomingMessage, answer: ServerResponse): Promise<void> {
    try {
      const url = new URL(asked.url ?? '');
      const site = await this.#connect(url, asked.socket);
      const headers = { ...asked.headers, host: url.host, connection: 'close' };
      const sent = asked.pipe(request(url, { method: asked.method, headers, createConnection: () => site }));
      const [reply] = (await once(
        sent.on('error', () => {}),
        'response',
      )) as [IncomingMessage];
      await pipeline(reply, answer.writeHead(reply.statusCode ?? 502, reply.rawHeaders));
    } catch (error) {
      if (answer.headersSent) answer.destroy();
      else answer.writeHead(statusOf(error)).end(`${messageOf(error)}\n`);
    }
  }

  async #connect(url: URL, client: Socket): Promise<Socket> {
    const [host, port] = [bareHost(url.hostname), Number(url.port || 80)];
    // Before any lookup, since a name can itself carry data out.
    const lookup = this.#isListed({ host, address: host, port }) && (await this.#lookupFor(host, port));
    if (!lookup) {
      if (this.refused.size < MOST_REMEMBERED) this.refused.add(`${host.slice(0, 100)}:${port}`);
      throw new Refusal(`The sandbox does not allow ${host}:${port}.`);
    }
    if (client.destroyed) throw new Error('The client has gone.');
    const site = this.#track(connect({ host, port, lookup }).unref());
    client.once('close', () => site.destroy());
    await once(site, 'connect');
    return site;
  }

  async #lookupFor(host: string, port: number): Promise<Awaited<ReturnType<Network['admit']>> | undefined> {
    return this.#admit(host, port).catch((error) =>
      error.code === 'HOST_NOT_ALLOWED' ? undefined : Promise.reject(error),
    );
  }

  #track(socket: Socket): Socket {
    this.#sockets.add(socket);
    return socket.on('close', () => this.#sockets.delete(socket)).on('error', () => {});
  }
}

class Refusal extends Error {}

const statusOf = (error: unknown): number => (error instanceof Refusal ? 403 : 502);
