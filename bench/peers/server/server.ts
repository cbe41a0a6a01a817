// The scripted model, in a process of its own so that its CPU time is nobody's. It tells its parent its URL.
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { nextTurn } from './model.js';
import { PROTOCOLS } from './protocols.js';

async function serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
  const body = await text(request);
  if (request.url === '/api/show') return void response.end(JSON.stringify({ capabilities: ['completion', 'tools'] }));
  const protocol = Object.values(PROTOCOLS).find(({ path }) => path === request.url);
  if (!protocol) throw new Error(`Nothing is served at ${request.url}.`);
  const frames = protocol.frames(nextTurn(body));
  await pipeline(frames, response.writeHead(200, { 'content-type': protocol.type }));
}

const server = createServer({ keepAliveTimeout: 0 }, (request, response) =>
  serve(request, response).catch(({ message }: Error) => {
    if (!response.headersSent) response.writeHead(400).end(JSON.stringify({ error: { message } }));
  }),
);
server.listen({ host: '127.0.0.1', port: 0, backlog: 4096 }, () =>
  process.send?.(`http://127.0.0.1:${(server.address() as AddressInfo).port}`),
);
process.on('disconnect', () => process.exit());
