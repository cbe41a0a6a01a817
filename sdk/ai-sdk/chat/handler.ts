import { randomBytes } from 'node:crypto';
import { type Awaitable, InvalidRequestError, type RunContext, SDKError } from 'toolpack-runtime/plugin';
import type { CompletionChunk, CompletionRequest } from '../../../schemas/completion.js';
import { ADAPTED } from '../tools.js';
import { readMessages, refusal } from './body.js';
import { History } from './history.js';
import { Signer } from './signer.js';
import { UiStream } from './ui-stream.js';

/** To refuse the request, such a function returns or throws a `Response`. */
type FromRequest<Value, Context> =
  Value | ((request: Request, context: Context) => Awaitable<Value | Response | undefined>);

export interface ChatHandlerOptions<Context extends RunContext = RunContext> {
  /** Says who is asking. It runs before the body is read, and refuses the request by returning or throwing a `Response`. */
  readonly context?: (request: Request) => Awaitable<Context | Response | undefined>;
  readonly mode?: FromRequest<string, Context>;
  readonly system?: FromRequest<string, Context>;
  /** Such as a user's id. A call can be approved only in the session that it was made in. */
  readonly session?: FromRequest<string, Context>;
  /** Signs the calls that wait. Without it, they are lost at a restart, and no other instance can run them. */
  readonly secret?: string;
  /** The largest body. The default is 10 MB. */
  readonly maxBytes?: number;
  /** What the page is told of an error. By default that is its code, and the error goes to the console. */
  readonly onError?: (error: unknown) => string;
}

interface Tools {
  get(name: string): object | undefined;
}

interface Streaming {
  getClient?(): { getToolRegistry(): Tools };
  stream(request: CompletionRequest): AsyncIterable<CompletionChunk>;
}

const SHORTEST_SECRET = 16;
const HEADERS = {
  'content-type': 'text/event-stream',
  'cache-control': 'no-cache, no-transform',
  'x-accel-buffering': 'no',
  'x-vercel-ai-ui-message-stream': 'v1',
};

/**
 * The route that the AI SDK's `useChat` talks to.
 * @example export const POST = chatHandler(sdk, { context: (request) => userOf(request) });
 */
export function chatHandler<Context extends RunContext>(
  sdk: Awaitable<Streaming>,
  options: ChatHandlerOptions<Context> = {},
): (request: Request) => Promise<Response> {
  const { secret = randomBytes(32), maxBytes = 10_000_000, onError = withheld } = options;
  if (secret.length < SHORTEST_SECRET)
    throw new InvalidRequestError(`"secret" needs at least ${SHORTEST_SECRET} characters.`);
  const used = new Map<string, number>();
  // A failed start is reported to each request. It must not end a build, which loads the route without its keys.
  Promise.resolve(sdk).catch(() => {});

  async function answer(request: Request): Promise<Response> {
    if (request.method !== 'POST') return refusal(405, 'Send a POST.');
    // Any site can have a browser post a form with its user's cookies, but not JSON.
    if (request.headers.has('origin') && !/^application\/json/i.test(request.headers.get('content-type') ?? ''))
      return refusal(415, 'Send application/json.');
    const context = unlessRefused(await options.context?.(request)) as Context;
    const derive = async (option: FromRequest<string, Context> | undefined): Promise<string | undefined> =>
      unlessRefused(typeof option === 'function' ? await option(request, context) : option);
    const [mode, system, session] = [
      await derive(options.mode),
      await derive(options.system),
      await derive(options.session),
    ];

    const signer = new Signer(secret, session, used);
    const history = new History(await readMessages(request, maxBytes), signer, mode);
    const messages = system ? [{ role: 'system', content: system } as const, ...history.messages] : history.messages;
    let tools: Tools | undefined;
    const ui = new UiStream(history, signer, (name) => ADAPTED in (tools?.get(name) ?? {}));
    return eventStream(request, async function* (signal) {
      yield* ui.start();
      try {
        tools = (await sdk).getClient?.().getToolRegistry();
        const run = { messages, approvals: history.approvals, context, mode: history.mode, session, signal };
        for await (const chunk of (await sdk).stream(run)) yield* ui.take(chunk);
      } catch (error) {
        if (!signal.aborted) yield* ui.fail(onError(error), Object(error).messages);
      }
    });
  }
  return (request) => answer(request).catch((error: unknown) => (isResponse(error) ? error : Promise.reject(error)));
}

/** Frameworks replace the global `Response`, so `instanceof` would miss some, and take a refusal for a context. */
const isResponse = (value: unknown): value is Response => 'status' in Object(value) && 'arrayBuffer' in Object(value);

function unlessRefused<Value>(value: Value | Response): Value {
  if (isResponse(value)) throw value;
  return value;
}

/** A provider's words can name its account and its limits. */
function withheld(error: unknown): string {
  console.error(error);
  return `The request failed${error instanceof SDKError ? ` (${error.code})` : ''}.`;
}

/** Servers tell that the page has gone in one of two ways: they abort the request, or they cancel the response. */
function eventStream(request: Request, produce: (signal: AbortSignal) => AsyncGenerator<object>): Response {
  const cancelled = new AbortController();
  const events = produce(AbortSignal.any([request.signal, cancelled.signal]));
  const body = new ReadableStream<Uint8Array>({
    async pull(controller) {
      const { done, value } = await events.next();
      if (cancelled.signal.aborted) return;
      controller.enqueue(Buffer.from(`data: ${done ? '[DONE]' : JSON.stringify(value)}\n\n`));
      // This also keeps the request alive. Node stops aborting its signal once it has been collected.
      if (done || request.signal.aborted) controller.close();
    },
    async cancel() {
      cancelled.abort();
      await events.return(undefined);
    },
  });
  return new Response(body, { headers: HEADERS });
}
