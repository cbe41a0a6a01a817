import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text as readText } from 'node:stream/consumers';
import { messageOf, portableName } from 'toolpack-runtime/plugin';
import { anthropic } from './anthropic.js';
import { type ChatVendor, chat } from './chat.js';
import { gemini } from './gemini.js';
import { ollama } from './ollama.js';
import { demand, type Protocol, Refusal, type Turn } from './protocol.js';
import { responses } from './responses.js';
import type { MockFailure, MockReply, MockRequest, MockScript } from './types.js';

export type MockProtocol = 'openai-chat' | 'openai-responses' | 'anthropic' | 'gemini' | 'ollama';

export interface MockServerOptions {
  /** Refuse requests that lack this key. */
  readonly apiKey?: string;
  /** With OpenAI's two protocols: also enforce this vendor's own rules. */
  readonly vendor?: ChatVendor;
  /** With `ollama`: the installed models, each with its capabilities. The default is one named `mock`. */
  readonly models?: Readonly<Record<string, readonly string[]>>;
}

export interface MockServer {
  /** An entry for `providers` that points at this server. */
  readonly provider: { type: string; baseUrl: string; apiKey?: string; api?: 'responses' | 'chat' };
  /** Every generation request so far, refused ones included. */
  readonly requests: readonly MockRequest[];
  /** Why each refused request was refused. */
  readonly refusals: readonly string[];
  close(): Promise<void>;
}

const DEFAULT_MODELS = { mock: ['completion', 'tools', 'vision', 'thinking'] };

/**
 * Starts a model server on loopback that plays a script, and refuses what the real servers of its protocol refuse.
 * @example
 * const server = await mockServer('anthropic', [{ calls: [{ name: 'fs.list_dir' }] }, 'Two files.']);
 * const sdk = await Toolpack.init({ providers: { claude: server.provider }, tools: true });
 */
export async function mockServer(
  name: MockProtocol,
  script: MockScript,
  options: MockServerOptions = {},
): Promise<MockServer> {
  const { apiKey, vendor = 'openai', models = DEFAULT_MODELS } = options;
  const protocol: Protocol = {
    'openai-chat': chat(vendor),
    'openai-responses': responses,
    anthropic,
    gemini,
    ollama: ollama(models),
  }[name];
  const requests: MockRequest[] = [];
  const refusals: string[] = [];
  let played = 0;

  const serve = async (incoming: IncomingMessage, response: ServerResponse): Promise<void> => {
    const request = await readRequest(incoming);
    const isGeneration = protocol.generationPath.test(request.path.replace(/[?&]api-version=[^&/%]*$/, ''));
    if (isGeneration) requests.push(request);
    const { authorization, 'x-api-key': anthropicKey, 'x-goog-api-key': googleKey } = request.headers;
    const key = anthropicKey ?? googleKey ?? String(authorization).replace('Bearer ', '');
    if (apiKey && key !== apiKey) throw new Refusal(`Incorrect API key provided: ${key}`, 401);
    // A client may ask whether a host has Responses too. That is no fault of its request.
    if (name === 'openai-chat' && request.path.startsWith('/v1/responses'))
      return fail(protocol, { status: 404, message: 'This server has only Chat Completions.' }, response);
    if (!isGeneration) {
      const answer = protocol.answer?.(request);
      if (!answer) throw new Refusal(`There is nothing at ${request.path}.`, 404);
      return sendJson(response, answer);
    }
    protocol.check(request.body, request);
    const number = ++played;
    const step = typeof script === 'function' ? script : script[number - 1];
    demand(step !== undefined, `The script has no reply for request ${number}.`);
    const given = typeof step === 'function' ? await step(request) : step;
    const reply: MockReply = typeof given === 'string' ? { text: given } : given;
    if (reply.failure) fail(protocol, reply.failure, response);
    else play(protocol, reply, request, response);
  };
  const server = createServer((incoming, response) =>
    serve(incoming, response).catch((error: unknown) => {
      const message = messageOf(error);
      refusals.push(message);
      const { status, details } = error instanceof Refusal ? error : new Refusal(message);
      fail(protocol, { status, message, details }, response);
    }),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');

  const baseUrl = `http://127.0.0.1:${(server.address() as AddressInfo).port}${protocol.basePath}`;
  const api = name === 'openai-responses' ? 'responses' : name === 'openai-chat' && 'chat';
  return {
    provider: {
      type: name.startsWith('openai') ? vendor : name,
      baseUrl,
      ...(apiKey && { apiKey }),
      ...(api && { api }),
    },
    requests,
    refusals,
    async close() {
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };
}

async function readRequest(incoming: IncomingMessage): Promise<MockRequest> {
  const body = JSON.parse((await readText(incoming)) || '{}', (key, value: unknown) => {
    demand(
      key.isWellFormed() && (typeof value !== 'string' || value.isWellFormed()),
      'The body holds a lone surrogate.',
    );
    return value;
  });
  return { path: incoming.url ?? '', headers: incoming.headers, body };
}

function play(protocol: Protocol, reply: MockReply, request: MockRequest, response: ServerResponse): void {
  const { interruption } = reply;
  const { content, ending } = protocol.stream(toTurn(reply), request.body, request);
  response.writeHead(200, { 'content-type': protocol.contentType }).flushHeaders();
  for (const frame of content) response.write(frame);
  if (interruption === 'reset') response.socket?.destroySoon();
  else if (interruption === 'close') response.end();
  else if (typeof interruption === 'object')
    response.end(protocol.errorFrame({ message: 'A scripted failure.', ...interruption }));
  else if (interruption !== 'silence') response.end(ending.join(''));
}

function toTurn({ text = [], reasoning = '', calls = [], sources = [], finishReason, usage }: MockReply): Turn {
  return {
    id: randomBytes(6).toString('hex'),
    text: [text].flat().filter(Boolean),
    reasoning,
    sources,
    calls: calls.map(({ id, name, arguments: args = {} }) => ({
      id,
      name: portableName(name),
      json: typeof args === 'string' ? args : JSON.stringify(args),
    })),
    finishReason,
    usage: { inputTokens: 10, outputTokens: 5, cachedTokens: 0, cacheWriteTokens: 0, reasoningTokens: 0, ...usage },
  };
}

function fail(protocol: Protocol, failure: MockFailure, response: ServerResponse): void {
  sendJson(response, protocol.errorBody({ message: 'A scripted failure.', ...failure }), failure);
}

function sendJson(response: ServerResponse, body: object, { status, headers }: MockFailure = { status: 200 }): void {
  response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(body));
}
