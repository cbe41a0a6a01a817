import type { RequestOptions } from '@modelcontextprotocol/sdk/shared/protocol.js';
import type { CallToolResult, ServerCapabilities, Tool } from '@modelcontextprotocol/sdk/types.js';
import type { McpServerConfig, McpServerStatus } from 'toolpack-runtime/plugin';
import { AbortError, fault, MAX_TIMER_MS, messageOf, onAbort, untilAborted, within } from 'toolpack-runtime/plugin';
import { type LaunchContext, launchOf, secretsOf } from './launch.js';
import type { Link } from './link.js';

export interface ConnectionOptions extends LaunchContext {
  readonly defaultTimeoutMs?: number;
  readonly autoReconnect?: boolean;
  /** Something failed that no caller is waiting for. */
  readonly onProblem?: (message: string) => void;
}

/** What a server last said that it has. */
export interface Offer {
  readonly tools: readonly Tool[];
  readonly capabilities: ServerCapabilities;
}

const SHORTEST_START_MS = 10_000;

/** One MCP server. It starts when it is first needed, and again after a crash. */
export class McpConnection {
  /** Unknown until the server has started once. It outlasts a crash, so that the next call can restart the server. */
  offer?: Offer;
  readonly #title: string;
  readonly #timeoutMs: number;
  #link?: Link;
  #starting?: Promise<Link>;
  #listing: Promise<void> = Promise.resolve();
  #isListQueued = false;
  #failure?: string;
  #isClosed = false;

  constructor(
    readonly config: McpServerConfig,
    private readonly options: ConnectionOptions,
    private readonly onOfferChanged: () => void,
  ) {
    const { name, requestTimeoutMs, timeout } = config;
    const pasted = timeout && (timeout < 1000 ? timeout * 1000 : timeout);
    this.#timeoutMs = requestTimeoutMs ?? pasted ?? options.defaultTimeoutMs ?? 60_000;
    this.#title = `The MCP server "${name}"`;
  }

  get status(): McpServerStatus {
    const { name } = this.config;
    if (this.#failure) return { name, state: 'failed', error: this.#failure };
    return { name, state: this.#link?.isOpen && !this.#starting ? 'running' : 'stopped' };
  }

  get secrets(): string[] {
    try {
      return secretsOf(launchOf(this.config, this.options.host));
    } catch {
      // `start` reports it.
      return [];
    }
  }

  /** Resolves once the server runs and `offer` is known. */
  async start(): Promise<Link> {
    if (this.#isClosed) throw fault('MCP_DISCONNECTED', `${this.#title} was disconnected.`);
    if (this.#starting) return this.#starting;
    if (this.#link?.isOpen) return this.#link;
    if (this.#link && this.offer && this.options.autoReconnect === false) {
      throw fault('MCP_DISCONNECTED', `${this.#title} has stopped, and autoReconnect is false.`);
    }
    this.#starting = this.#open().finally(() => {
      this.#starting = undefined;
    });
    return this.#starting;
  }

  async callTool(tool: Tool, args: Record<string, unknown>, signal?: AbortSignal): Promise<CallToolResult> {
    const result = await this.request((link, options) => link.callTool(tool, args, options), signal);
    // The call may have changed the tool list, and the model's next step must see that.
    await this.#listing;
    return result;
  }

  /** Runs `send` on the live server. At the time limit or on abort, the server is told to stop. */
  async request<Result>(
    send: (link: Link, options: RequestOptions) => Promise<Result>,
    signal?: AbortSignal,
    mayRetry: boolean = true,
  ): Promise<Result> {
    const link = await (signal ? untilAborted(this.start(), signal) : this.start());
    // The SDK never lets go of a signal, and would cancel a finished request when the caller's aborts later.
    const stop = new AbortController();
    const stopListening = onAbort(signal, () => stop.abort(new AbortError(signal?.reason)));
    const tooLate = `${this.#title} did not answer in ${this.#timeoutMs} ms (requestTimeoutMs).`;
    const timer = setTimeout(() => stop.abort(fault('MCP_TIMEOUT', tooLate)), this.#timeoutMs);
    try {
      return await untilAborted(send(link, { signal: stop.signal, timeout: MAX_TIMER_MS }), stop.signal);
    } catch (error) {
      if (stop.signal.aborted) throw stop.signal.reason;
      if ((await link.isSessionLost(error)) && mayRetry) return this.request(send, signal, false);
      throw fault('MCP_REQUEST_FAILED', `${this.#title} failed. ${link.explain(error)}`, error);
    } finally {
      clearTimeout(timer);
      stopListening();
    }
  }

  /** Ends the server. A later request starts it again. */
  async stop(): Promise<void> {
    const link = this.#link;
    this.#link = undefined;
    await link?.close();
  }

  /** Ends the server for good. */
  async close(): Promise<void> {
    this.#isClosed = true;
    await this.stop();
    await this.#starting?.catch(() => {});
  }

  async #open(): Promise<Link> {
    const { host } = this.options;
    const { startTimeoutMs: limit = Math.max(this.#timeoutMs, SHORTEST_START_MS) } = this.config;
    const { Link } = await import('./link.js');
    await this.#link?.close();
    let link: Link | undefined;
    try {
      if (this.#isClosed) throw new Error('It was disconnected.');
      const opened: Link = new Link(launchOf(this.config, host), this.options, () => this.#relist(opened));
      link = this.#link = opened;
      const greet = async (): Promise<void> => {
        await opened.open(MAX_TIMER_MS);
        await this.#list(opened);
      };
      await within(limit, greet(), () => new Error(`It did not answer in ${limit} ms (startTimeoutMs).`));
      this.#failure = undefined;
      return opened;
    } catch (error) {
      await link?.close();
      if (this.#isClosed) throw fault('MCP_DISCONNECTED', `${this.#title} was disconnected.`);
      const reason = `${this.#title} did not start. ${link?.explain(error) ?? messageOf(error)}`;
      this.#failure = this.secrets.reduce(redacted, reason);
      throw fault('MCP_START_FAILED', this.#failure, error);
    }
  }

  /** One listing at a time, so that an older list never replaces a newer one. */
  #list(link: Link): Promise<void> {
    const listed = this.#listing.then(async () => {
      this.#isListQueued = false;
      const tools = await link.listTools({ timeout: Math.max(this.#timeoutMs, SHORTEST_START_MS) });
      this.offer = { tools, capabilities: link.client.getServerCapabilities() ?? {} };
      this.onOfferChanged();
    });
    this.#isListQueued = true;
    this.#listing = listed.catch(() => {});
    return listed;
  }

  #relist(link: Link): void {
    if (this.#isListQueued) return;
    this.#list(link).catch((error: unknown) => {
      if (link.isOpen) this.options.onProblem?.(`${this.#title} did not list its new tools. ${link.explain(error)}`);
    });
  }
}

/** A failure to start goes to stderr, which the `secrets` service does not cover. */
function redacted(text: string, secret: string): string {
  return secret.length < 8 ? text : text.replaceAll(secret, '[redacted]');
}
