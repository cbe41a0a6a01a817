import type { Agent, request as httpRequest, IncomingMessage, RequestOptions } from 'node:http';
import { finished, Readable } from 'node:stream';
import type { ReadableStream as WebStream } from 'node:stream/web';
import { urlToHttpOptions } from 'node:url';
import { type Host, onAbort } from 'toolpack-runtime/plugin';
import { Joiner } from './joiner.js';
import type { ProviderSettings } from './settings.js';
import { firstSet } from './vendors.js';

export interface HttpRequest {
  readonly method: string;
  readonly headers: Readonly<Record<string, string>>;
  /** The pieces of a JSON text. */
  readonly body?: readonly Buffer[];
  readonly signal: AbortSignal;
}

export interface HttpResponse {
  readonly status: number;
  readonly headers: Readonly<Record<string, string | undefined>>;
  /** Decompressed. */
  readonly body: Readable;
}

export interface Transport {
  send(url: string, request: HttpRequest): Promise<HttpResponse>;
  close(): unknown;
}

type Fetch = NonNullable<ProviderSettings['fetch']>;

/** The proxy that the environment names for this server. One on this machine is always reached directly. */
export function proxyFor({ hostname, protocol }: URL, env: Host['env']): string | undefined {
  if (/^(localhost|127(\.\d+){3}|\[::1\])$/.test(hostname)) return undefined;
  const plain = ['http_proxy', 'HTTP_PROXY'];
  return firstSet(env, protocol === 'https:' ? ['https_proxy', 'HTTPS_PROXY', ...plain] : plain);
}

/** node:http unless something asks for more: fetch and its Web Streams cost several times the CPU. */
export async function openTransport(server: URL, env: Host['env'], ownFetch?: Fetch): Promise<Transport> {
  if (ownFetch) return overFetch(ownFetch);
  const proxy = proxyFor(server, env);
  if (proxy) return overProxy(proxy, firstSet(env, ['no_proxy', 'NO_PROXY']) ?? '');
  // An import would read every export, and on Node 22 and later one of those loads the whole of fetch.
  const { Agent, request } =
    server.protocol === 'https:' ? process.getBuiltinModule('node:https') : process.getBuiltinModule('node:http');
  return overAgent(request, new Agent({ keepAlive: true, timeout: 30_000, maxFreeSockets: 1024 }));
}

function overAgent(request: typeof httpRequest, agent: Agent): Transport {
  const joiner = new Joiner();
  /** Nearly every request goes where the one before it went. */
  let last: { readonly url: string; readonly target: RequestOptions } | undefined;
  return {
    async send(url, { method, headers, body, signal }) {
      const response = await new Promise<IncomingMessage>((resolve, reject) => {
        if (last?.url !== url) last = { url, target: urlToHttpOptions(new URL(url)) };
        const { protocol, hostname, port, path, auth } = last.target;
        // node:http copies its options several times a request, so it gets a small object in place of a URL.
        const options = {
          agent,
          method,
          protocol,
          hostname,
          port,
          path,
          auth,
          headers: { 'accept-encoding': 'gzip, br', ...headers },
        };
        const outgoing = request(options, resolve).on('error', reject);
        outgoing.once(
          'close',
          onAbort(signal, () => outgoing.destroy(signal.reason)),
        );
        if (!body) return void outgoing.end();
        const { parts, release } = joiner.join(body);
        const length = parts.reduce((sum, part) => sum + part.length, 0);
        outgoing.setHeader('content-length', length);
        for (const part of parts) outgoing.write(part);
        outgoing.end(release);
      });
      const received = response.headers as HttpResponse['headers'];
      return { status: response.statusCode ?? 0, headers: received, body: decompressed(response) };
    },
    close: () => agent.destroy(),
  };
}

function decompressed(response: IncomingMessage): Readable {
  const encoding = response.headers['content-encoding']?.toLowerCase();
  if (!encoding || encoding === 'identity') return response;
  const { createBrotliDecompress, createUnzip } = process.getBuiltinModule('node:zlib');
  const inflater = encoding === 'br' ? createBrotliDecompress() : createUnzip();
  // Not a pipeline, which drops what has arrived when the connection breaks. The inflater reports a missing end itself.
  response.on('data', (bytes) => inflater.write(bytes));
  finished(response, () => inflater.end());
  return inflater.once('close', () => response.destroy());
}

async function overProxy(proxy: string, noProxy: string): Promise<Transport> {
  const { EnvHttpProxyAgent, fetch } = await import('undici');
  const url = proxy.includes('://') ? proxy : `http://${proxy}`;
  const noLimits = { headersTimeout: 0, bodyTimeout: 0 };
  const dispatcher = new EnvHttpProxyAgent({ httpProxy: url, httpsProxy: url, noProxy, ...noLimits });
  const proxied = (target: string, init: object): unknown => fetch(target, { ...init, dispatcher });
  return { ...overFetch(proxied as Fetch), close: () => dispatcher.destroy() };
}

function overFetch(fetch: Fetch): Transport {
  return {
    async send(url, request) {
      const { status, headers, body } = await fetch(url, {
        ...request,
        body: request.body && Buffer.concat(request.body).toString(),
        redirect: 'manual',
      });
      // Not Readable.from, which cannot be destroyed while it waits for a silent server.
      const stream = body ? Readable.fromWeb(body as WebStream) : Readable.from([]);
      return { status, headers: Object.fromEntries(headers), body: stream };
    },
    close() {},
  };
}
