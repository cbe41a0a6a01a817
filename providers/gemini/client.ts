import type {
  BatchEmbedContentsRequest,
  BatchEmbedContentsResponse,
  GoogleGenerativeAIFetchError,
} from '@google/generative-ai';
import { ConnectionError, messageOf } from 'toolpack-runtime/plugin';
import type { Endpoint } from '../shared/endpoint.js';
import { failureOf } from '../shared/failures.js';
import { toJson } from '../shared/json.js';
import type { HttpResponse } from '../shared/transport.js';

/**
 * The only file that knows Google's SDK. That SDK can use nothing but the global fetch, and its stream parser loses an
 * error that follows a 200. So it sends embeddings wherever it can, and streams go around it.
 */
export class GeminiClient {
  constructor(private readonly endpoint: Endpoint) {}

  stream(model: string, body: readonly Buffer[], signal: AbortSignal): Promise<HttpResponse> {
    return this.#post(model, 'streamGenerateContent?alt=sse', body, signal);
  }

  async embed(model: string, texts: readonly string[], signal: AbortSignal): Promise<number[][]> {
    const requests = texts.map((text) => ({ model: resourceOf(model), content: { role: 'user', parts: [{ text }] } }));
    const { http, isDirect } = this.endpoint;
    const { embeddings = [] } = isDirect
      ? await this.#embedThroughSdk(model, { requests }, signal)
      : await http.json<BatchEmbedContentsResponse>(
          await this.#post(model, 'batchEmbedContents', [toJson({ requests })], signal),
        );
    return embeddings.map(({ values }) => values);
  }

  #post(model: string, task: string, body: readonly Buffer[], signal: AbortSignal): Promise<HttpResponse> {
    const { http, baseUrl, apiKey } = this.endpoint;
    const headers = { 'content-type': 'application/json', ...(apiKey && { 'x-goog-api-key': apiKey }) };
    return http.send(`${baseUrl}/v1beta/${resourceOf(model)}:${task}`, { method: 'POST', headers, body, signal });
  }

  async #embedThroughSdk(
    model: string,
    batch: BatchEmbedContentsRequest,
    given: AbortSignal,
  ): Promise<BatchEmbedContentsResponse> {
    const { name, http, baseUrl, apiKey = '' } = this.endpoint;
    const { GoogleGenerativeAI } = await import('@google/generative-ai');
    // The SDK overlooks a signal that has aborted already.
    given.throwIfAborted();
    const timeout = AbortSignal.timeout(http.idleTimeoutMs);
    const client = new GoogleGenerativeAI(apiKey).getGenerativeModel({ model: resourceOf(model) }, { baseUrl });
    try {
      return await client.batchEmbedContents(batch, { signal: AbortSignal.any([given, timeout]) });
    } catch (error) {
      if (timeout.aborted) throw http.silence();
      const { status, errorDetails: details } = error as GoogleGenerativeAIFetchError;
      if (!status) throw new ConnectionError(`"${name}" could not be reached: ${messageOf(error)}`, error);
      throw failureOf(
        name,
        { message: http.redact(messageOf(error)).replace(/^.*?: \[\d+ .*?\] /, ''), details },
        { status, headers: {} },
      );
    }
  }
}

function resourceOf(model: string): string {
  const [, collection = 'models/', id = ''] = /^(models\/|tunedModels\/)?(.*)$/s.exec(model) ?? [];
  return collection + encodeURIComponent(id);
}
