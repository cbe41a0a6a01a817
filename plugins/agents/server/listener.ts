import { once } from 'node:events';
import { createServer, type IncomingMessage, type Server, STATUS_CODES } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Duplex } from 'node:stream';
import { fault, type Kernel, type Logger, messageOf, within } from 'toolpack-runtime/plugin';
import { WebSocketServer } from 'ws';
import type { Attachment, Listener } from '../shared/server.js';
import { CLOSE } from '../shared/wire.js';
import { isAnonymous, isLoopback, isOriginAllowed } from './access.js';
import { Peer } from './peer.js';
import { pathOf, respond } from './respond.js';
import type { Config } from './settings.js';

const GOODBYE_MS = 1000;
const RECHECK_MS = 250;
const BACKLOG = 4096;

export class SocketListener implements Listener {
  readonly #http: Server;
  readonly #sockets: WebSocketServer;
  readonly #peers = new Set<Peer>();
  readonly #rechecking: NodeJS.Timeout;
  #checked: { config: Config; at: number };
  #isDraining = false;

  constructor(
    private readonly kernel: Kernel,
    private readonly log: Logger,
    private readonly settings: () => Config,
    private readonly attachment: Attachment,
  ) {
    this.#sockets = new WebSocketServer({ noServer: true });
    this.#http =
      attachment.server ??
      createServer(
        (request, response) => void respond(request, response, { kernel, log, isDraining: this.#isDraining }),
      );
    this.#http.on('upgrade', this.#upgrade);
    this.#checked = { config: settings(), at: performance.now() };
    // It fails only when the runtime has stopped or the server's plugin is unloaded.
    this.#rechecking = setInterval(() => this.#recheck().catch(() => {}), RECHECK_MS).unref();
  }

  async listen(port: number = this.settings().port, host: string = this.settings().host): Promise<string> {
    if (this.attachment.server) throw fault('USAGE', 'Call listen on the HTTP server that you gave.');
    if (isAnonymous(this.settings()) && !isLoopback(host)) {
      const advice = 'Set "server.tokens" or "authenticate" first.';
      throw fault('CONFIG_INVALID', `Anyone who can reach ${host} could use the server. ${advice}`);
    }
    try {
      await once(this.#http.listen({ port, host, backlog: BACKLOG }), 'listening');
    } catch (error) {
      throw fault('LISTEN_FAILED', `Cannot listen on ${host}, port ${port}: ${messageOf(error)}`, error);
    }
    const bound = this.#http.address() as AddressInfo;
    const address = { '0.0.0.0': '127.0.0.1', '::': '::1' }[bound.address] ?? bound.address;
    return `ws://${address.includes(':') ? `[${address}]` : address}:${bound.port}`;
  }

  async drain(): Promise<void> {
    this.#isDraining = true;
    const { drainMs } = this.settings();
    await within(drainMs, this.kernel.use('dispatcher').idle()).catch(() =>
      this.log.warn(`Some turns had not ended after ${drainMs} ms (server.drainMs).`),
    );
    // Lets the answers to the last messages go out.
    await new Promise(setImmediate);
  }

  async close(): Promise<void> {
    this.#isDraining = true;
    clearInterval(this.#rechecking);
    this.#http.off('upgrade', this.#upgrade);
    const closed = new Promise((resolve) => this.#sockets.close(resolve));
    for (const socket of this.#sockets.clients) socket.close(CLOSE.goingAway, 'The server is stopping');
    await within(GOODBYE_MS, closed).catch(() => {
      for (const socket of this.#sockets.clients) socket.terminate();
    });
    if (!this.attachment.server) await new Promise((resolve) => this.#http.close(resolve).closeAllConnections());
  }

  /** Ends the sockets whose token has been revoked. This outlasts the plugin, so it has no tap to hear of a change with. */
  async #recheck(): Promise<void> {
    const [config, now] = [this.settings(), performance.now()];
    const isDue = now - this.#checked.at >= (config.reauthenticateMs ?? Number.POSITIVE_INFINITY);
    if (config === this.#checked.config && !isDue) return;
    this.#checked = { config, at: isDue ? now : this.#checked.at };
    for (const peer of this.#peers) peer.recheck(isDue);
  }

  readonly #upgrade = (request: IncomingMessage, stream: Duplex, head: Buffer): void => {
    const { server, wsPath = server && '/ws' } = this.attachment;
    const isOurs = wsPath === undefined || pathOf(request) === wsPath;
    if (!isOurs && this.#http.listenerCount('upgrade') > 1) return;

    const [status, reason] = (isOurs ? this.#objectionTo(request) : [404, 'There is no such path.']) ?? [];
    if (status) {
      stream.on('error', () => {});
      stream.end(`HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\nConnection: close\r\n\r\n${reason}`, () =>
        stream.destroy(),
      );
      return;
    }
    const { kernel, log } = this;
    const config = this.settings();
    this.#sockets.options.maxPayload = config.maxFrameBytes;
    this.#sockets.handleUpgrade(request, stream, head, (socket) => {
      const peer = new Peer(socket, request, {
        kernel,
        log,
        config,
        newestConfig: this.settings,
        isDraining: () => this.#isDraining,
      });
      this.#peers.add(peer);
      socket.once('close', () => this.#peers.delete(peer));
    });
  };

  #objectionTo({ headers, socket }: IncomingMessage): [status: number, reason: string] | undefined {
    if (this.#isDraining) return [503, 'The server is stopping.'];
    const config = this.settings();
    if (!isOriginAllowed(headers, config)) return [403, 'This origin is not in server.allowedOrigins.'];
    if (isAnonymous(config) && !isLoopback(socket.remoteAddress)) return [403, 'Only local clients may be anonymous.'];
    return undefined;
  }
}
