import { UnauthorizedError } from '@modelcontextprotocol/sdk/client/auth.js';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { SSEClientTransport } from '@modelcontextprotocol/sdk/client/sse.js';
import { StreamableHTTPClientTransport, StreamableHTTPError } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import type { RequestOptions } from '@modelcontextprotocol/sdk/shared/protocol.js';
import { takeResult } from '@modelcontextprotocol/sdk/shared/responseMessage.js';
import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
import type { Tool } from '@modelcontextprotocol/sdk/types.js';
import {
  ElicitRequestSchema,
  ErrorCode,
  ListRootsRequestSchema,
  McpError,
  ResultSchema,
  ToolListChangedNotificationSchema,
} from '@modelcontextprotocol/sdk/types.js';
import { MAX_TIMER_MS, within } from 'toolpack-runtime/plugin';
import { describeFailure } from './failures.js';
import { MCP_IDENTITY } from './identity.js';
import type { Launch } from './launch.js';
import type { Caller, Fields, Greeting, Link, LinkSetup } from './link.js';
import { ProcessTransport } from './process-transport.js';

const PROBE_MS = 5000;
const FAREWELL_MS = 1000;
const UNSUPPORTED_VERSION = -32022;

/** MCP up to revision 2025-11-25, where `initialize` opens a session. */
export class SessionLink implements Link {
  readonly #client: Client;
  readonly #transport: Transport;
  #isClosed = false;
  #probe?: Promise<void>;

  constructor(launch: Launch, setup: LinkSetup) {
    const { roots, ask } = setup;
    const capabilities = { roots: roots && { listChanged: true }, elicitation: ask && { form: {}, url: {} } };
    const client = new Client(MCP_IDENTITY, { capabilities });
    client.setNotificationHandler(ToolListChangedNotificationSchema, setup.onToolsChanged);
    if (roots) client.setRequestHandler(ListRootsRequestSchema, roots);
    if (ask) client.setRequestHandler(ElicitRequestSchema, ({ params }, { signal }) => ask(params, signal));
    client.onclose = () => {
      this.#isClosed = true;
    };
    this.#client = client;
    this.#transport = transportFor(launch, setup);
  }

  get isOpen(): boolean {
    return !this.#isClosed && !(this.#transport instanceof ProcessTransport && this.#transport.isEnding);
  }

  async open(): Promise<Greeting> {
    const client = this.#client;
    await client.connect(this.#transport, { timeout: MAX_TIMER_MS });
    if (!(this.#transport instanceof ProcessTransport))
      client.onerror = (error) => isAnswer(error) || this.#checkAlive();
    return { capabilities: client.getServerCapabilities() ?? {}, instructions: client.getInstructions() };
  }

  // The client's own methods refuse a whole list for one odd item, and throw away a result that misses its output schema.
  request(method: string, params: Fields, caller: Caller): Promise<Fields> {
    return this.#client.request({ method, params }, ResultSchema, optionsFor(caller));
  }

  callTool(tool: Tool, args: Fields, caller: Caller): Promise<Fields> {
    const params = { name: tool.name, arguments: args };
    if (tool.execution?.taskSupport !== 'required') return this.request('tools/call', params, caller);
    const options = { ...optionsFor(caller), task: {} };
    return takeResult(
      this.#client.experimental.tasks.requestStream({ method: 'tools/call', params }, ResultSchema, options),
    );
  }

  announceRoots(): void {
    // It fails only when the server has gone, or was offered no roots.
    this.#client.sendRootsListChanged().catch(() => {});
  }

  async isSessionLost(error: unknown): Promise<boolean> {
    await this.#probe;
    // The protocol says 404, and many servers say 400.
    return !this.isOpen && error instanceof StreamableHTTPError && (error.code === 404 || error.code === 400);
  }

  explain(error: unknown): string {
    const status = error instanceof StreamableHTTPError ? error.code : undefined;
    const isClose = error instanceof McpError && error.code === ErrorCode.ConnectionClosed;
    return describeFailure(error, this.#transport, { status, isClose });
  }

  async close(): Promise<void> {
    if (this.isOpen && this.#transport instanceof StreamableHTTPClientTransport) {
      this.#client.onerror = undefined;
      await within(FAREWELL_MS, this.#transport.terminateSession()).catch(() => {});
    }
    await this.#transport.close();
  }

  /** Over HTTP nothing announces a server's death, and calls in flight would wait out their time limit. */
  #checkAlive(): void {
    this.#probe ??= this.#client
      .ping({ timeout: PROBE_MS })
      .catch((error: unknown) => (isAnswer(error) ? undefined : this.#transport.close()))
      .then(() => {
        this.#probe = undefined;
      });
  }
}

/** What a server that has refused `initialize` with this error may speak instead. */
export function spokenInstead(error: unknown): 'stateless' | 'sse' | undefined {
  const codes = [UNSUPPORTED_VERSION, ErrorCode.MethodNotFound];
  if (error instanceof McpError) return codes.includes(error.code) ? 'stateless' : undefined;
  if (!(error instanceof StreamableHTTPError)) return undefined;
  // Over HTTP the refusal is the body of a failed response, which the SDK passes on only as text.
  if (codes.some((code) => error.message.includes(String(code)))) return 'stateless';
  return error.code === 400 || error.code === 404 || error.code === 405 ? 'sse' : undefined;
}

/** These come from a server that is there, though it may be busy or want a sign-in. */
const isAnswer = (error: unknown): boolean => error instanceof McpError || error instanceof UnauthorizedError;

function optionsFor(caller: Caller): RequestOptions {
  return { signal: caller.signal, timeout: MAX_TIMER_MS, onprogress: (progress) => caller.progress(progress) };
}

function transportFor(launch: Launch, setup: LinkSetup): Transport {
  if ('command' in launch) return new ProcessTransport(launch, setup);
  const Remote = launch.isSse ? SSEClientTransport : StreamableHTTPClientTransport;
  const { fetch, authProvider } = setup.credentials ?? {};
  return new Remote(launch.url, { requestInit: { headers: launch.headers }, fetch, authProvider });
}
