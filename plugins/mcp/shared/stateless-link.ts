import { setTimeout as sleep } from 'node:timers/promises';
import {
  type CallToolRequestOptions,
  Client,
  INTERNAL_ERROR,
  isInputRequiredResult,
  isJSONRPCRequest,
  type JSONRPCMessage,
  type OAuthClientProvider,
  SdkError,
  SdkErrorCode,
  SdkHttpError,
  StreamableHTTPClientTransport,
  specTypeSchemas,
  type Transport,
} from '@modelcontextprotocol/client';
import type { Tool } from '@modelcontextprotocol/sdk/types.js';
import { MAX_TIMER_MS } from 'toolpack-runtime/plugin';
import { describeFailure } from './failures.js';
import { MCP_IDENTITY } from './identity.js';
import type { Launch } from './launch.js';
import type { Caller, Fields, Greeting, Link, LinkSetup } from './link.js';
import { ProcessTransport } from './process-transport.js';

const MOST_ROUNDS = 20;
const PAUSE_MS = 250;
const SUBSCRIBING_MS = 5000;
const LISTS = ['content', 'tools', 'resources', 'resourceTemplates', 'contents', 'prompts', 'messages'];

type Send = (more: Fields, options: CallToolRequestOptions) => Promise<Fields>;

/** MCP 2026-07-28, which has no sessions. Its client loads with this file, only for a server that speaks nothing older. */
export class StatelessLink implements Link {
  readonly #client: Client;
  readonly #transport: Transport;
  #isClosed = false;
  #subscribing?: Promise<void>;

  constructor(
    launch: Launch,
    private readonly setup: LinkSetup,
  ) {
    const capabilities = { roots: setup.roots && {}, elicitation: setup.ask && { form: {}, url: {} } };
    this.#client = new Client(MCP_IDENTITY, { capabilities, versionNegotiation: { mode: { pin: '2026-07-28' } } });
    this.#client.setNotificationHandler('notifications/tools/list_changed', setup.onToolsChanged);
    this.#client.onclose = () => {
      this.#isClosed = true;
    };
    this.#transport = transportFor(launch, setup);
  }

  get isOpen(): boolean {
    return !this.#isClosed && !(this.#transport instanceof ProcessTransport && this.#transport.isEnding);
  }

  async open(): Promise<Greeting> {
    const client = this.#client;
    await client.connect(this.#transport, { timeout: MAX_TIMER_MS });
    const deliver = this.#transport.onmessage;
    this.#transport.onmessage = (message, extra) => deliver?.(wrapped(message), extra);
    await this.#subscribe();
    const capabilities = (client.getServerCapabilities() ?? {}) as Greeting['capabilities'];
    return { capabilities, instructions: client.getInstructions() };
  }

  request(method: string, params: Fields, caller: Caller): Promise<Fields> {
    return this.#converse(caller, (more, options) =>
      this.#client.request({ method, params: { ...params, ...more } }, specTypeSchemas.Result, options),
    );
  }

  callTool({ name, inputSchema }: Tool, args: Fields, caller: Caller): Promise<Fields> {
    // The input schema says which arguments also go into headers. With no output schema, no result is thrown away.
    const toolDefinition = { name, inputSchema } as CallToolRequestOptions['toolDefinition'];
    return this.#converse(caller, (more, options) =>
      this.#client.callTool({ name, arguments: args, ...more }, { ...options, toolDefinition }),
    );
  }

  /** A server asks for the roots in each request that needs them. */
  announceRoots(): void {}

  async isSessionLost(): Promise<boolean> {
    return false;
  }

  explain(error: unknown): string {
    const status = error instanceof SdkHttpError ? error.status : undefined;
    const isClose = error instanceof SdkError && error.code === SdkErrorCode.ConnectionClosed;
    return describeFailure(error, this.#transport, { status, isClose });
  }

  async close(): Promise<void> {
    await this.#transport.close();
  }

  /**
   * Sends a request again with the answers that the server asks for, until it has a result.
   * The client could do this itself, but would not say whose request a question belongs to.
   */
  async #converse(caller: Caller, send: Send): Promise<Fields> {
    if (!this.#subscribing) void this.#subscribe()?.then(this.setup.onToolsChanged);
    const options: CallToolRequestOptions = {
      signal: caller.signal,
      timeout: MAX_TIMER_MS,
      onprogress: (progress) => caller.progress(progress),
      allowInputRequired: true,
    };
    let more: Fields = {};
    for (let round = 0; round < MOST_ROUNDS; round++) {
      const result = await send(more, options);
      if (!isInputRequiredResult(result)) return result.asItCame as Fields;
      const answers: [string, unknown][] = [];
      for (const [key, { method, params = {} }] of Object.entries(result.inputRequests ?? {})) {
        if (method === 'elicitation/create') answers.push([key, await caller.ask(params)]);
        else if (method === 'roots/list' && this.setup.roots) answers.push([key, this.setup.roots()]);
        else throw new Error(`It asked for ${method}, which it was not offered.`);
      }
      if (answers.length === 0) await sleep(PAUSE_MS);
      more = { inputResponses: Object.fromEntries(answers), requestState: result.requestState };
    }
    throw new Error(`It still asked for more after ${MOST_ROUNDS} rounds.`);
  }

  /** Changes of the tool list come only on a subscription. One that has ended is renewed at the next request. */
  #subscribe(): Promise<void> | undefined {
    if (!this.#client.getServerCapabilities()?.tools?.listChanged) return undefined;
    this.#subscribing = this.#client.listen({ toolsListChanged: true }, { timeout: SUBSCRIBING_MS }).then(
      ({ closed }) =>
        void closed.then(() => {
          this.#subscribing = undefined;
        }),
      // The tools work without it.
      () => {},
    );
    return this.#subscribing;
  }
}

/** The client refuses a whole result for one odd item, so a result travels past it inside an empty one. */
function wrapped(message: JSONRPCMessage): JSONRPCMessage {
  if (!('result' in message) || message.result.resultType !== 'complete') return message;
  const { resultType, ...asItCame } = message.result;
  const lists = Object.fromEntries(LISTS.map((name) => [name, []]));
  return { ...message, result: { resultType, ttlMs: 0, cacheScope: 'private', ...lists, asItCame } };
}

/** Fails a request whose stream ends without an answer. It would otherwise wait out its time limit. */
class HttpTransport extends StreamableHTTPClientTransport {
  override send(...[message, options]: Parameters<StreamableHTTPClientTransport['send']>): Promise<void> {
    const error = { code: INTERNAL_ERROR, message: 'The connection ended before the answer came.' };
    // The client ignores this for a request that has its answer.
    const fail = (): unknown =>
      isJSONRPCRequest(message) && this.onmessage?.({ jsonrpc: '2.0', id: message.id, error });
    return super.send(message, { ...options, onRequestStreamEnd: options?.onRequestStreamEnd ?? fail });
  }
}

function transportFor(launch: Launch, setup: LinkSetup): Transport {
  if ('command' in launch) return new ProcessTransport(launch, setup) as Transport;
  const { fetch, authProvider } = setup.credentials ?? {};
  return new HttpTransport(launch.url, {
    requestInit: { headers: launch.headers },
    fetch,
    authProvider: authProvider as OAuthClientProvider | undefined,
  });
}
