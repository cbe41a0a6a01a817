import { once } from 'node:events';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { afterTest } from '../support/runtime.js';

/**
 * A loopback server for one test. `routes` is a handler, or maps paths to handlers or to HTML.
 * A handler gets the recorded request and the response, and what it returns is sent: an object as JSON.
 */
export async function serve(routes = {}) {
  const requests = [];
  const server = createServer(async (incoming, response) => {
    const { pathname: path, searchParams } = new URL(incoming.url, 'http://host');
    const bytes = await buffer(incoming);
    const { method, headers } = incoming;
    const request = { method, path, headers, query: Object.fromEntries(searchParams), bytes, body: bytes.toString() };
    requests.push(request);
    const route = typeof routes === 'function' ? routes : routes[path];
    if (route === undefined) return void response.writeHead(404).end('Nothing here');
    const reply = typeof route === 'function' ? await route(request, response) : route;
    if (reply === undefined || reply === response) return;
    const isPage = typeof reply === 'string' || ArrayBuffer.isView(reply);
    if (!response.hasHeader('content-type')) {
      response.setHeader('content-type', isPage ? 'text/html' : 'application/json');
    }
    response.end(isPage ? reply : JSON.stringify(reply));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  afterTest(() => {
    server.closeAllConnections();
    server.close();
  });
  const { port } = server.address();
  return { port, host: `127.0.0.1:${port}`, url: `http://127.0.0.1:${port}`, requests, server };
}

/** A route with a status and headers of its own. */
export const replying =
  (status, headers = {}, body = '') =>
  (_request, response) =>
    response.writeHead(status, headers).end(body);

export const typed = (type, body) => replying(200, { 'content-type': type }, body);
export const redirect = (location, status = 302) => replying(status, { location });
export const silence = () => undefined;
