import { fault, MAX_TIMER_MS, once } from 'toolpack-runtime/plugin';
import type { Http } from './http.js';
import type { HttpRequest, HttpResponse } from './transport.js';
import { headersIn, VENDORS, type VendorName } from './vendors.js';

/** A null keeps the SDK from sending that header. */
type SdkHeaders = Record<string, string | null>;

/** What only our own `fetch` understands. The SDKs pass `fetchOptions` on to it as they are. */
interface Exchange extends Pick<HttpRequest, 'body' | 'signal'> {
  response?: Promise<HttpResponse>;
}

interface SdkRequest {
  headers?: SdkHeaders;
  fetchOptions: object;
}

/** What the clients of OpenAI's and Anthropic's SDKs have in common. */
type SdkClient = Record<'get' | 'post', (path: string, request: SdkRequest) => { asResponse(): Promise<Response> }>;

interface SdkOptions {
  readonly timeout: number;
  readonly maxRetries: number;
  readonly logLevel: 'off';
  readonly defaultHeaders: SdkHeaders;
  fetch(url: unknown, init?: RequestInit): Promise<Response>;
}

/** Sends a GET, or with a body a POST. */
export type Send = (
  path: string,
  signal: AbortSignal,
  body?: readonly Buffer[],
  headers?: Record<string, string>,
) => Promise<HttpResponse>;

/**
 * Sends requests with a vendor's SDK, loaded on first use, whose `fetch` is `http`.
 *
 * Bodies and the signal go past the SDK. It would copy a long history on every round, drop most of a compatible
 * server's error, wrap the reply in a web stream that costs several times the CPU, and leave a listener on the signal.
 */
export function throughSdk(
  http: Http,
  vendor: VendorName,
  credentials: SdkHeaders,
  load: (options: SdkOptions) => Promise<SdkClient>,
): Send {
  const success = once(() => new Response());
  const fetch: SdkOptions['fetch'] = async (url, init) => {
    const { method, headers: given, exchange } = init as { method: string; headers: Headers; exchange: Exchange };
    const { body, signal } = exchange;
    const headers: Record<string, string> = body ? { 'content-type': 'application/json' } : {};
    given.forEach((value, name) => {
      headers[name] = value;
    });
    exchange.response = http.send(String(url), { method, headers, body, signal });
    return exchange.response.then(success);
  };
  const client = once(async () => {
    const defaultHeaders = { ...withoutEnvHeaders(vendor), ...credentials };
    return load({ fetch, defaultHeaders, timeout: MAX_TIMER_MS, maxRetries: 0, logLevel: 'off' });
  });

  return async (path, signal, body, headers) => {
    const exchange: Exchange = { body, signal };
    const sending = (await client())[body ? 'post' : 'get'](path, { headers, fetchOptions: { exchange } });
    const failure = await sending.asResponse().catch((error: unknown) => error);
    return exchange.response ?? Promise.reject(failure);
  };
}

/**
 * An SDK adds the headers that a variable of `process.env` lists. They often hold a gateway's key, which would then go
 * to every server that speaks the protocol. The endpoint adds them where they belong.
 */
function withoutEnvHeaders(vendor: VendorName): SdkHeaders {
  const { headersVariable = '' } = VENDORS[vendor];
  const listed = headersIn(process.env[headersVariable]);
  try {
    new Headers(listed);
  } catch {
    // The SDK would refuse it too, in words that may quote a key.
    throw fault('CONFIG_INVALID', `${headersVariable} has a line that is not a valid header. Write "Name: value".`);
  }
  // The version is no secret, and no request may lack it.
  return Object.fromEntries(listed.flatMap(([name]) => (/^anthropic-version$/i.test(name) ? [] : [[name, null]])));
}
