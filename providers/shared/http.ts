import { finished } from 'node:stream';
import { StringDecoder } from 'node:string_decoder';
import {
  ConnectionError,
  messageOf,
  onAbort,
  ProviderError,
  SDKError,
  TimeoutError,
  within,
} from 'toolpack-runtime/plugin';
import { failureOf } from './failures.js';
import { parseOr } from './json.js';
import type { HttpRequest, HttpResponse, Transport } from './transport.js';

/** Far above any real reply. It keeps a server that never stops from filling the memory. */
const MAX_BODY_LENGTH = 256 * 1024 * 1024;

/** How long a finished reply may take to close its body, which lets the connection be used again. */
const CLOSING_MS = 250;

/** One provider's line to its server. Whatever goes wrong on it becomes a typed error. */
export class Http {
  #transport?: Promise<Transport>;

  constructor(
    readonly provider: string,
    private readonly open: () => Promise<Transport>,
    readonly redact: (text: string) => string,
    private readonly added: { readonly headers: Readonly<Record<string, string>>; readonly query: string },
    readonly idleTimeoutMs: number = 300_000,
  ) {}

  /** Resolves with a successful response, whose body must then be read. */
  async send(url: string, request: HttpRequest): Promise<HttpResponse> {
    this.#transport ??= this.open();
    const transport = await this.#transport;
    const exchange = new AbortController();
    const stopListening = onAbort(request.signal, () => exchange.abort());
    let response: HttpResponse;
    try {
      const headers = { ...request.headers, ...this.added.headers };
      const { query } = this.added;
      const target = query ? `${url}${url.includes('?') ? '&' : '?'}${query}` : url;
      const sending = transport.send(target, { ...request, headers, signal: exchange.signal });
      response = await within(this.idleTimeoutMs, sending, () => this.silence());
    } catch (error) {
      stopListening();
      exchange.abort();
      throw this.#broken(`could not be reached at ${new URL(url).origin}`, error);
    }
    finished(response.body, stopListening);
    if (response.status < 300) return response;
    const text = await this.#text(response).catch(() => '');
    // Some servers quote the key that they refuse, which would reach a log through the error's stack and cause.
    throw failureOf(this.provider, parseOr(this.redact(text)), response);
  }

  /** Gives `onText` the body as it comes, until it ends or `onText` returns true. */
  read({ body }: HttpResponse, onText: (text: string) => boolean | void): Promise<void> {
    return new Promise((resolve, reject) => {
      const decoder = new StringDecoder();
      let isComplete = false;
      let length = 0;
      let timer = setTimeout(() => body.destroy(this.silence()), this.idleTimeoutMs);
      finished(body, (error) => {
        clearTimeout(timer);
        if (error && !isComplete) reject(this.#broken('broke off its reply', error));
        else resolve();
      });
      const take = (bytes: Buffer): void => {
        if (isComplete || body.destroyed) return;
        try {
          const text = decoder.write(bytes);
          const isFirst = length === 0;
          length += text.length;
          if (length > MAX_BODY_LENGTH) throw this.malformed('a reply of more than 256 MB');
          isComplete = onText(isFirst ? text.replace(/^\ufeff/, '') : text) === true;
        } catch (error) {
          reject(error);
          body.destroy();
        }
        if (!isComplete) return void timer.refresh();
        clearTimeout(timer);
        timer = setTimeout(() => body.destroy(), CLOSING_MS);
      };
      // Each delta is an HTTP chunk. Unlike 'data', this takes all that have arrived in one go.
      body.on('readable', () => {
        for (let bytes = body.read(); bytes !== null; bytes = body.read()) take(bytes);
      });
    });
  }

  async json<Value>(response: HttpResponse): Promise<Value> {
    return this.parse(await this.#text(response));
  }

  /** Parses a body or an event, and throws the error that it reports, if any. */
  parse<Value>(json: string): Value {
    const value = parseOr(json) as { error?: unknown } | null;
    if (typeof value === 'string') throw this.malformed(`something that is not JSON: ${json.slice(0, 200)}`);
    if (value?.error) throw failureOf(this.provider, value);
    return value as Value;
  }

  malformed(what: string): SDKError {
    return new ProviderError(`"${this.provider}" sent ${what}`, undefined, 502);
  }

  silence(): SDKError {
    const setting = `providers.${this.provider}.idleTimeoutMs`;
    return new TimeoutError(
      `"${this.provider}" sent nothing for ${this.idleTimeoutMs} ms. ${setting} sets this limit.`,
    );
  }

  async close(): Promise<void> {
    await (await this.#transport?.catch(() => undefined))?.close();
  }

  async #text(response: HttpResponse): Promise<string> {
    let all = '';
    await this.read(response, (text) => {
      all += text;
    });
    return all;
  }

  #broken(what: string, error: unknown): SDKError {
    if (error instanceof SDKError) return error;
    // fetch hides the reason in `cause`, and a failure on several addresses has only a code.
    const reason = ((error as Error)?.cause ?? error) as NodeJS.ErrnoException;
    return new ConnectionError(
      `"${this.provider}" ${what}: ${reason?.message || reason?.code || messageOf(error)}`,
      error,
    );
  }
}
