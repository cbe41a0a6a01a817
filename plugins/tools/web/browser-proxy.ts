import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { messageOf, type Network } from 'toolpack-runtime/plugin';

const NO_LOGIN = Uint8Array.of(5, 0);
const CONNECTED = Uint8Array.of(5, 0, 0, 1, 0, 0, 0, 0, 0, 0);
const BY_NAME = 3;
const MOST_BYTES = 200 * 2 ** 20;

/**
 * A SOCKS5 proxy that holds a browser to the address policy. Intercepting requests would miss redirects, WebSockets
 * and workers, and would let the browser look a name up a second time.
 */
export class BrowserProxy {
  /** Why connections were not made, or were cut. */
  readonly problems = new Set<string>();
  readonly #server = createServer((browser) => void this.#relay(this.#track(browser)));
  readonly #sockets = new Set<Socket>();
  #received = 0;

  constructor(private readonly network: Network) {}

  /** Resolves to the proxy's URL. */
  async listen(): Promise<string> {
    await once(this.#server.listen(0, '127.0.0.1'), 'listening');
    return `socks5://127.0.0.1:${(this.#server.address() as AddressInfo).port}`;
  }

  close(): void {
    this.#server.close();
    for (const socket of this.#sockets) socket.destroy();
  }

  async #relay(browser: Socket): Promise<void> {
    try {
      await once(browser, 'data');
      browser.write(NO_LOGIN);
      // Chromium writes each request in one piece, and gives even an address as a name.
      const [request] = (await once(browser, 'data')) as [Buffer];
      if (request[3] !== BY_NAME) throw new Error('The browser asked the proxy for a connection in an unknown way.');
      const host = request.subarray(5, -2).toString();
      const port = request.readUInt16BE(request.length - 2);
      const lookup = await this.network.admit(host, port);
      if (browser.destroyed) return;

      const site = this.#track(connect({ host, port, lookup }));
      await once(site, 'connect');
      browser.write(CONNECTED);
      browser.on('close', () => site.destroy()).pipe(site);
      site.on('error', () => browser.destroy()).pipe(browser);
      site.on('data', (chunk) => this.#count(chunk.length));
    } catch (error) {
      if (!browser.destroyed) this.problems.add(messageOf((error as AggregateError).errors?.[0] ?? error));
      browser.destroy();
    }
  }

  #count(bytes: number): void {
    this.#received += bytes;
    if (this.#received <= MOST_BYTES) return;
    this.problems.add(`The page loaded more than ${MOST_BYTES} bytes, and was cut off.`);
    this.close();
  }

  #track(socket: Socket): Socket {
    this.#sockets.add(socket);
    return socket.on('close', () => this.#sockets.delete(socket)).on('error', () => {});
  }
}
