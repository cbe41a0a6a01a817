import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { SSEClientTransport } from '@modelcontextprotocol/sdk/client/sse.js';
import { StreamableHTTPClientTransport, StreamableHTTPError } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import type { RequestOptions } from '@modelcontextprotocol/sdk/shared/protocol.js';
import { takeResult } from '@modelcontextprotocol/sdk/shared/responseMessage.js';
import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
import type { CallToolResult, Tool } from '@modelcontextprotocol/sdk/types.js';
import {
  CallToolResultSchema,
  ErrorCode,
  ListToolsResultSchema,
  McpError,
  ToolListChangedNotificationSchema,
} from '@modelcontextprotocol/sdk/types.js';
import { messageOf, within } from 'toolpack-runtime/plugin';
import { MCP_IDENTITY } from './identity.js';
import type { Launch, LaunchContext } from './launch.js';
import { allPages } from './pages.js';
import { ProcessTransport } from './process-transport.js';

const PROBE_MS = 5000;
const FAREWELL_MS = 1000;

/** One life of a server: a process, or an HTTP session. The MCP SDK loads with this file. */
export class Link {
  readonly client = new Client(MCP_IDENTITY);
  readonly #transport: Transport;
  #isClosed = false;
  #probe?: Promise<void>;

  constructor(launch: Launch, launchContext: LaunchContext, onToolsChanged: () => void) {
    this.#transport = transportFor(launch, launchContext);
    this.client.setNotificationHandler(ToolListChangedNotificationSchema, onToolsChanged);
    this.client.onclose = () => {
      this.#isClosed = true;
    };
  }

  get isOpen(): boolean {
    return !this.#isClosed && !(this.#transport instanceof ProcessTransport && this.#transport.isEnding);
  }

  async open(timeout: number): Promise<void> {
    await this.client.connect(this.#transport, { timeout });
    if (!(this.#transport instanceof ProcessTransport)) this.client.onerror = () => void this.#checkAlive();
  }

  // The client's own listTools and callTool hold results to their output schemas, and would throw a result away.
  async listTools(options: RequestOptions): Promise<Tool[]> {
    if (!this.client.getServerCapabilities()?.tools) return [];
    const pages = await allPages((params) =>
      this.client.request({ method: 'tools/list', params }, ListToolsResultSchema, options),
    );
    return pages.flatMap((page) => page.tools);
  }

  callTool(tool: Tool, args: Record<string, unknown>, options: RequestOptions): Promise<CallToolResult> {
    const request = { method: 'tools/call', params: { name: tool.name, arguments: args } } as const;
    if (tool.execution?.taskSupport !== 'required') return this.client.request(request, CallToolResultSchema, options);
    return takeResult(
      this.client.experimental.tasks.requestStream(request, CallToolResultSchema, { ...options, task: {} }),
    );
  }

  /** Whether a request was turned away unread because the server has forgotten the session, as after a restart. */
  async isSessionLost(error: unknown): Promise<boolean> {
    await this.#probe;
    // The protocol says 404, and many servers say 400.
    return !this.isOpen && error instanceof StreamableHTTPError && (error.code === 404 || error.code === 400);
  }

  /** All that is known about a failure. */
  explain(error: unknown): string {
    const { cause, data } = error as { cause?: unknown; data?: unknown };
    const lastWords = !this.isOpen && this.#transport instanceof ProcessTransport && this.#transport.lastWords;
    const status = error instanceof StreamableHTTPError && `(HTTP ${error.code})`;
    const isBareClose = error instanceof McpError && error.code === ErrorCode.ConnectionClosed && lastWords;
    const details = [status, cause && `(${messageOf(cause)})`, data !== undefined && JSON.stringify(data), lastWords];
    return isBareClose || [messageOf(error), ...details].filter(Boolean).join(' ');
  }

  async close(): Promise<void> {
    if (this.isOpen && this.#transport instanceof StreamableHTTPClientTransport) {
      this.client.onerror = undefined;
      await within(FAREWELL_MS, this.#transport.terminateSession()).catch(() => {});
    }
    await this.#transport.close();
  }

  /** Over HTTP nothing announces a server's death, and calls in flight would wait out their time limit. */
  #checkAlive(): void {
    this.#probe ??= this.client
      .ping({ timeout: PROBE_MS })
      // An MCP error is an answer, or a busy server.
      .catch((error: unknown) => (error instanceof McpError ? undefined : this.#transport.close()))
      .then(() => {
        this.#probe = undefined;
      });
  }
}

function transportFor(launch: Launch, launchContext: LaunchContext): Transport {
  if ('command' in launch) return new ProcessTransport(launch, launchContext);
  const Remote = launch.isSse ? SSEClientTransport : StreamableHTTPClientTransport;
  return new Remote(launch.url, { requestInit: { headers: launch.headers } });
}
