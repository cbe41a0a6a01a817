import type { Tool } from '@modelcontextprotocol/sdk/types.js';
import type { McpServerConfig, McpServerStatus } from 'toolpack-runtime/plugin';
import { fault, messageOf, untilAborted, within } from 'toolpack-runtime/plugin';
import { askForAny, Call, type CallContext } from './call.js';
import type { Credentials, CredentialsSetup } from './credentials.js';
import { type Launch, type LaunchContext, launchOf, secretsOf } from './launch.js';
import type { Caller, Fields, Greeting, Link, LinkSetup } from './link.js';
import { readListedTool } from './listed-tool.js';
import { allItems } from './pages.js';
import { rootsFor } from './roots.js';

export interface ConnectionOptions extends LaunchContext, CredentialsSetup {
  readonly defaultTimeoutMs?: number;
  readonly autoReconnect?: boolean;
  /** `false` where no person can ever be reached, so that servers do not count on asking one. */
  readonly canAsk?: boolean;
  /** Something failed that no caller is waiting for. */
  readonly onProblem: (message: string) => void;
  readonly onOfferChanged: () => void;
  readonly redact: (text: string) => string;
}

/** What a server last said that it has. */
export interface Offer extends Greeting {
  readonly tools: readonly Tool[];
}

const SHORTEST_START_MS = 10_000;
const TOTAL_MS = 3_600_000;

/** One MCP server. It starts when it is first needed, and again after a crash. */
export class McpConnection {
  /** Unknown until the server has started once. It outlasts a crash, so that the next call can restart the server. */
  offer?: Offer;
  readonly #title: string;
  readonly #timeoutMs: number;
  readonly #calls = new Set<Call>();
  #workspaceRoot: string;
  #link?: Link;
  #credentials?: Credentials;
  #starting?: Promise<Link>;
  #opening?: AbortController;
  #listing: Promise<void> = Promise.resolve();
  #isListQueued = false;
  #failure?: string;
  #isClosed = false;

  constructor(
    readonly config: McpServerConfig,
    private readonly options: ConnectionOptions,
  ) {
    this.#timeoutMs = config.requestTimeoutMs ?? options.defaultTimeoutMs ?? 60_000;
    this.#title = `The MCP server "${config.name}"`;
    this.#workspaceRoot = options.workspaceRoot;
    try {
      this.#launch();
    } catch {
      // `start` reports it.
    }
  }

  get status(): McpServerStatus {
    const { name } = this.config;
    if (this.#failure) return { name, state: 'failed', error: this.#failure };
    return { name, state: this.#link?.isOpen && !this.#starting ? 'running' : 'stopped' };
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

  /** Whether it never started, and somebody has signed in since it was tried. */
  async isNewlySignedIn(): Promise<boolean> {
    if (!this.#failure || this.offer || !this.#credentials) return false;
    return this.#credentials.haveChanged().catch(() => false);
  }

  /** Makes `workspaceRoot` the server's root. */
  moveTo(workspaceRoot: string): void {
    if (workspaceRoot === this.#workspaceRoot) return;
    this.#workspaceRoot = workspaceRoot;
    this.#link?.announceRoots();
  }

  async callTool(tool: Tool, args: Fields, context?: CallContext): Promise<Fields> {
    const result = await this.request((link, caller) => link.callTool(tool, args, caller), context);
    // The call may have changed the tool list, and the model's next step must see that.
    await this.#listing;
    return result;
  }

  /** Runs `send` on the live server. At a time limit or on abort, the server is told to stop. */
  async request<Result>(
    send: (link: Link, caller: Caller) => Promise<Result>,
    context: CallContext = {},
    mayRetry: boolean = true,
  ): Promise<Result> {
    const link = await (context.signal ? untilAborted(this.start(), context.signal) : this.start());
    const call = this.#newCall(this.#timeoutMs, context);
    this.#calls.add(call);
    try {
      return await untilAborted(send(link, call), call.signal);
    } catch (error) {
      if (call.signal.aborted) throw call.signal.reason;
      if ((await link.isSessionLost(error)) && mayRetry) return this.request(send, context, false);
      throw fault('MCP_REQUEST_FAILED', this.options.redact(`${this.#title} failed. ${link.explain(error)}`), error);
    } finally {
      this.#calls.delete(call);
      call.end();
    }
  }

  /** Ends the server. A later request starts it again. */
  async stop(): Promise<void> {
    const link = this.#link;
    this.#link = undefined;
    this.#opening?.abort(new Error('It was disconnected.'));
    await link?.close();
  }

  /** Ends the server for good. */
  async close(): Promise<void> {
    this.#isClosed = true;
    await this.stop();
    await this.#starting?.catch(() => {});
  }

  #launch(): Launch {
    const launch = launchOf(this.config, { host: this.options.host, workspaceRoot: this.#workspaceRoot });
    for (const secret of secretsOf(launch)) this.options.onSecret(secret);
    return launch;
  }

  #newCall(requestTimeoutMs: number, context: CallContext = {}): Call {
    const { name: server, totalTimeoutMs = Math.max(requestTimeoutMs, TOTAL_MS) } = this.config;
    return new Call({ server, requestTimeoutMs, totalTimeoutMs }, context);
  }

  async #open(): Promise<Link> {
    const { startTimeoutMs: limit = Math.max(this.#timeoutMs, SHORTEST_START_MS) } = this.config;
    const opening = new AbortController();
    this.#opening = opening;
    const { credentialsFor, openLink } = await import('./open-link.js');
    await this.#link?.close();
    let link: Link | undefined;
    try {
      const launch = this.#launch();
      this.#credentials = 'url' in launch ? credentialsFor(this.config, launch, this.options) : undefined;
      let greeting: Greeting | undefined;
      const setup = this.#setupFor(launch, () => link && greeting && this.#relist(link, greeting));
      const greet = async (): Promise<Link> => {
        greeting = await openLink(launch, setup, opening.signal, (made) => {
          link = this.#link = made;
        });
        await this.#list(link as Link, greeting);
        return link as Link;
      };
      const opened = await within(
        limit,
        greet(),
        () => new Error(`It did not answer in ${limit} ms (startTimeoutMs).`),
      );
      this.#failure = undefined;
      return opened;
    } catch (error) {
      opening.abort();
      await link?.close();
      if (this.#isClosed) throw fault('MCP_DISCONNECTED', `${this.#title} was disconnected.`);
      this.#failure = this.options.redact(`${this.#title} did not start. ${link?.explain(error) ?? messageOf(error)}`);
      throw fault('MCP_START_FAILED', this.#failure, error);
    }
  }

  #setupFor(launch: Launch, onToolsChanged: () => void): LinkSetup {
    const { host, processes, canAsk = true } = this.options;
    return {
      host,
      processes,
      credentials: this.#credentials,
      roots: rootsFor(this.config, launch, host, () => this.#workspaceRoot),
      ask: canAsk ? (question, withdrawn) => askForAny(this.#calls, question, withdrawn) : undefined,
      onToolsChanged,
    };
  }

  /** One listing at a time, so that an older list never replaces a newer one. */
  #list(link: Link, greeting: Greeting): Promise<void> {
    const listed = this.#listing.then(async () => {
      this.#isListQueued = false;
      const call = this.#newCall(Math.max(this.#timeoutMs, this.config.startTimeoutMs ?? 0, SHORTEST_START_MS));
      const listing = greeting.capabilities.tools ? allItems(link, 'tools/list', 'tools', call) : Promise.resolve([]);
      const items = await listing.finally(() => call.end());
      const tools = items.flatMap((item) => readListedTool(item) ?? []);
      if (tools.length < items.length) this.options.onProblem(`${this.#title} lists a tool without a name.`);
      this.offer = { ...greeting, tools };
      this.options.onOfferChanged();
    });
    this.#isListQueued = true;
    this.#listing = listed.catch(() => {});
    return listed;
  }

  #relist(link: Link, greeting: Greeting): void {
    if (this.#isListQueued) return;
    this.#list(link, greeting).catch((error: unknown) => {
      if (link.isOpen) this.options.onProblem(`${this.#title} did not list its new tools. ${link.explain(error)}`);
    });
  }
}
