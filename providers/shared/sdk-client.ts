import { MAX_TIMER_MS, once } from 'toolpack-runtime/plugin';
import type { Http } from './http.js';
import type { HttpRequest, HttpResponse } from './transport.js';
import { VENDORS, type VendorName } from './vendors.js';

interface Route {
  method: 'get' | 'post';
  path: string;
  headers?: Record<string, string>;
}

/** What the clients of OpenAI's and Anthropic's SDKs have in common. */
interface SdkClient {
  buildRequest(route: Route): Promise<{ url: string; req: { headers: Headers } }>;
}

export interface SdkOptions {
  readonly timeout: number;
  readonly logLevel: 'off';
}

/** Sends a GET, or with a body a POST. */
export type Send = (
  path: string,
  signal: AbortSignal,
  body?: readonly Buffer[],
  headers?: Record<string, string>,
) => Promise<HttpResponse>;

/**
 * An SDK's constructor takes headers from `process.env`, and no option stops it. They often hold a gateway's key, which
 * would then go to every server that speaks the protocol. The endpoint adds them where they belong.
 */
export function withoutEnvHeaders(vendor: VendorName, construct: () => SdkClient): SdkClient {
  const { headersVariable = '' } = VENDORS[vendor];
  const headers = process.env[headersVariable];
  delete process.env[headersVariable];
  try {
    return construct();
  } finally {
    if (headers !== undefined) process.env[headersVariable] = headers;
  }
}

type Envelope = Pick<HttpRequest, 'method' | 'headers'> & { readonly url: string };

/**
 * Lets a vendor's SDK, loaded on first use, address and sign requests that `http` then carries.
 * Time limits, retries and the reading of responses stay out of the SDK's hands.
 */
export function throughSdk(http: Http, load: (options: SdkOptions) => Promise<SdkClient>): Send {
  const client = once(() => load({ timeout: MAX_TIMER_MS, logLevel: 'off' }));
  const address = async (route: Route): Promise<Envelope> => {
    const { url, req } = await (await client()).buildRequest(route);
    return { url, method: route.method.toUpperCase(), headers: Object.fromEntries(req.headers) };
  };
  // A client's key never changes, so each of a provider's few routes is addressed once.
  const envelopes = new Map<string, Promise<Envelope>>();

  return async (path, signal, body, extraHeaders) => {
    const route: Route = body
      ? { method: 'post', path, headers: { 'content-type': 'application/json', ...extraHeaders } }
      : { method: 'get', path };
    const key = JSON.stringify(route);
    const envelope = envelopes.get(key) ?? address(route);
    envelopes.set(key, envelope);
    const { url, method, headers } = await envelope;
    return http.send(url, { method, headers, body, signal });
  };
}
