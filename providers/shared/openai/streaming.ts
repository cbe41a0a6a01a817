import { InvalidRequestError, type ModelRequest } from 'toolpack-runtime/plugin';
import { cacheKey } from '../cache-key.js';
import { Encoder } from '../encoder.js';
import type { Endpoint } from '../endpoint.js';
import type { Api } from '../provider.js';
import type { Send } from '../sdk-client.js';
import { readEvents } from '../streams.js';
import { ChatDecoder } from './chat-reply.js';
import { chatBody, chatFormat } from './chat-request.js';
import type { Dialect } from './dialects.js';
import { refusesToolsWhileReasoning } from './parameters.js';
import { ResponsesDecoder } from './responses-reply.js';
import { responsesBody, responsesFormat } from './responses-request.js';

const NO_ROUTE = /^"[^"]*" answered 40[45]/;

/** The API that every request goes to, if there is one. */
export function apiOf({ settings, isVendorHost }: Endpoint, dialect: Dialect): Endpoint['settings']['api'] {
  return settings.api ?? (dialect.prefersResponses && isVendorHost ? 'responses' : undefined);
}

/** Streams over Responses or Chat Completions, whichever the settings, the host and the model call for. */
export function streaming(endpoint: Endpoint, send: Send, dialect: Dialect): Api['stream'] {
  const over = (
    path: string,
    encoder: Encoder,
    bodyOf: typeof chatBody,
    Decoder: typeof ChatDecoder | typeof ResponsesDecoder,
  ): Api['stream'] => {
    return async (request, reply, call) => {
      const encoded = await encoder.encode(request, call);
      const response = await send(
        path,
        call.signal,
        bodyOf(request, encoded, endpoint, () => cacheKey(request, call), dialect),
      );
      return readEvents<object>(endpoint.http, response, new Decoder(endpoint.name, reply, encoded.names));
    };
  };
  const chat = over('/chat/completions', new Encoder(chatFormat(dialect), endpoint), chatBody, ChatDecoder);
  const responses = over('/responses', new Encoder(responsesFormat, endpoint), responsesBody, ResponsesDecoder);
  const api = apiOf(endpoint, dialect);
  if (api) return api === 'responses' ? responses : chat;

  // Another host is sure to have only Chat Completions, so Responses is tried only where that would not do.
  let lacksResponses = false;
  return (request, reply, call) => {
    if (lacksResponses || !needsResponses(request, endpoint)) return chat(request, reply, call);
    return responses(request, reply, call).catch(async (error: unknown) => {
      if (!(error instanceof InvalidRequestError && NO_ROUTE.test(error.message))) throw error;
      const end = await chat(request, reply, call);
      lacksResponses = true;
      return end;
    });
  };
}

/** Whether the request has tools for a model that is told to reason, or cannot stop. */
function needsResponses({ model, tools }: ModelRequest, { models }: Endpoint): boolean {
  if (tools.length === 0 || !refusesToolsWhileReasoning(model)) return false;
  const effort = models.effortOf(model);
  return effort ? effort !== 'none' : !models.factsOf(model).efforts?.includes('none');
}
