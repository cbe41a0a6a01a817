import { buffer } from 'node:stream/consumers';
import type { Fetched, FetchOptions, Network } from 'toolpack-runtime/plugin';
import { AbortError, fault, messageOf, onAbort, SDKError } from 'toolpack-runtime/plugin';
import { Agent, buildConnector, fetch, type Response } from 'undici';
import { firstHop, type Hop, nextHop } from './hops.js';

const MOST_REDIRECTS = 10;

export class HttpClient {
  readonly #agent: Agent;

  /** The policy sits where sockets are opened, so that no request and no redirect can go around it. */
  constructor(admit: Network['admit']) {
    this.#agent = new Agent({
      // Each exchange has one time limit of its own.
      headersTimeout: 0,
      bodyTimeout: 0,
      connect(target, connected) {
        admit(target.hostname, Number(target.port) || (target.protocol === 'https:' ? 443 : 80))
          .then((lookup) => buildConnector({ lookup })(target, connected))
          .catch((error: Error) => connected(error, null));
      },
    });
  }

  async fetch(url: string, options: FetchOptions = {}): Promise<Fetched> {
    const { signal, maxBytes = 20 * 2 ** 20, timeoutMs = 30_000 } = options;
    let hop = firstHop(url, options);
    const stop = new AbortController();
    const timeOut = (): void => stop.abort(fault('FETCH_TIMEOUT', `${place(hop)} took more than ${timeoutMs} ms.`));
    const timer = setTimeout(timeOut, timeoutMs).unref();
    const stopListening = onAbort(signal, () => stop.abort(new AbortError(signal?.reason)));
    const finish = (): void => {
      clearTimeout(timer);
      stopListening();
    };
    const explained = (error: unknown): unknown => (stop.signal.aborted ? stop.signal.reason : failure(hop, error));

    async function* bodyOf(response: Response): AsyncGenerator<Uint8Array> {
      let size = 0;
      try {
        for await (const chunk of response.body ?? []) {
          size += chunk.length;
          if (size > maxBytes) throw fault('FETCH_TOO_LARGE', `${place(hop)} is over the limit of ${maxBytes} bytes.`);
          yield chunk;
        }
      } catch (error) {
        throw explained(error);
      } finally {
        finish();
      }
    }

    try {
      for (let redirects = 0; redirects <= MOST_REDIRECTS; redirects++) {
        const { url: target, ...request } = hop;
        const response = await fetch(target, {
          ...request,
          redirect: 'manual',
          dispatcher: this.#agent,
          signal: stop.signal,
        });
        const { status, headers } = response;
        const next = nextHop(hop, status, headers.get('location'));
        if (!next) {
          const body = bodyOf(response);
          return { url: target.href, status, headers: Object.fromEntries(headers), body, bytes: () => buffer(body) };
        }
        await response.body?.cancel();
        hop = next;
      }
      throw fault('FETCH_FAILED', `Gave up at ${place(hop)} after ${MOST_REDIRECTS} redirects.`);
    } catch (error) {
      finish();
      stop.abort(explained(error));
      throw stop.signal.reason;
    }
  }

  close(): Promise<void> {
    return this.#agent.destroy();
  }
}

/** undici says only "fetch failed", and keeps the reason in `cause`. */
function failure(hop: Hop, error: unknown): SDKError {
  const cause = error instanceof SDKError ? error : ((error as Error).cause ?? error);
  if (cause instanceof SDKError) return cause;
  const reason = messageOf((cause as AggregateError).errors?.[0] ?? cause);
  return fault('FETCH_FAILED', `Could not fetch ${place(hop)}: ${reason}`, cause);
}

/** Without the query, which may hold a key. */
function place({ url }: Hop): string {
  return url.origin + url.pathname;
}
