import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';

const LOOPBACK: Readonly<Record<string, string>> = { localhost: '127.0.0.1', '127.0.0.1': '127.0.0.1', '[::1]': '::1' };

/** Where the browser comes back to. */
export interface Redirect {
  readonly uri: string;
  readonly state: string;
  /** The query of the first visit that has the right `state`. */
  readonly answer: Promise<URLSearchParams>;
  close(): void;
}

/** Listens at `uri`, or else on a free port of this machine. */
export async function listenForRedirect(uri: string | undefined): Promise<Redirect> {
  const { protocol, hostname, port, pathname } = new URL(uri ?? 'http://127.0.0.1:0/callback');
  if (protocol !== 'http:' || !LOOPBACK[hostname])
    throw new Error('"redirectUri" must be an http address on localhost.');
  const state = randomBytes(32).toString('base64url');
  const server = createServer();
  const answer = new Promise<URLSearchParams>((resolve) => {
    server.on('request', (request, response) => {
      const visit = URL.parse(request.url ?? '', 'http://localhost');
      const headers = { 'content-type': 'text/plain', connection: 'close' };
      // Any page can send the browser here, so a wrong visit ends nothing.
      if (visit?.pathname !== pathname || visit.searchParams.get('state') !== state)
        response.writeHead(400, headers).end('This is not the sign-in that toolpack waits for.');
      else
        response
          .writeHead(200, headers)
          .end('You can close this page and go back to the terminal.', () => resolve(visit.searchParams));
    });
  });
  await once(server.listen(Number(port || 80), LOOPBACK[hostname]), 'listening');
  const free = `http://127.0.0.1:${(server.address() as AddressInfo).port}${pathname}`;
  return { uri: uri ?? free, state, answer, close: () => void server.close() };
}
