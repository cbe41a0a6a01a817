import { MAX_TIMER_MS } from '../../schemas/json-schema.js';
import type { Http } from './http.js';
import type { HttpResponse } from './transport.js';

interface SdkRequest {
  method: 'get' | 'post';
  path: string;
  headers?: Record<string, string>;
  fetchOptions?: object;
}

/** What the clients of OpenAI's and Anthropic's SDKs have in common. */
interface SdkClient {
  request(options: SdkRequest): { asResponse(): Promise<unknown> };
}

export interface SdkOptions {
  readonly fetch: typeof fetch;
  readonly maxRetries: number;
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

/** Rides through the SDK with a request, and brings back the response unread and a failure unwrapped. */
interface Errand {
  readonly signal: AbortSignal;
  readonly body?: readonly Buffer[];
  response?: Promise<HttpResponse>;
}

/**
 * Lets a vendor's SDK, loaded on first use, address and sign requests that `http` then carries.
 * Time limits, retries and the reading of responses stay out of the SDK's hands.
 */
export function throughSdk(http: Http, load: (options: SdkOptions) => Promise<SdkClient>): Send {
  const carry = async (url: string, init: RequestInit & { errand: Errand }): Promise<object> => {
    const { method = 'GET', errand } = init;
    const headers = Object.fromEntries(init.headers as Headers);
    errand.response = http.send(url, { method, headers, body: errand.body, signal: errand.signal });
    await errand.response.catch(() => undefined);
    return { ok: true, status: 200, url, headers: new Headers() };
  };
  let client: Promise<SdkClient> | undefined;

  return async (path, signal, body, headers) => {
    client ??= load({ fetch: carry as typeof fetch, maxRetries: 0, timeout: MAX_TIMER_MS, logLevel: 'off' });
    const errand: Errand = { signal, body };
    const content = body && { headers: { 'content-type': 'application/json', ...headers } };
    await (await client)
      .request({ method: body ? 'post' : 'get', path, ...content, fetchOptions: { errand } })
      .asResponse();
    return errand.response as Promise<HttpResponse>;
  };
}
