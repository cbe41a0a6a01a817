import type { McpServerConfig, PluginContext, SDKError, Secrets, ToolDefinition } from 'toolpack-runtime/plugin';
import { fault, messageOf, STAGE } from 'toolpack-runtime/plugin';
import { type ConnectionOptions, McpConnection } from './connection.js';
import { type Instructions, tapInstructions } from './instructions.js';
import { fromPastedEntry } from './pasted.js';
import { toolsOf } from './tools.js';

const SHORTEST_SECRET = 8;

export type BridgeOptions = Omit<ConnectionOptions, 'onProblem' | 'onSecret' | 'onOfferChanged' | 'redact'> &
  Partial<Pick<ConnectionOptions, 'onProblem'>>;

/** Several MCP servers as one live list of tools. */
export class McpBridge {
  readonly connections: readonly McpConnection[];
  readonly #runtimes = new Set<() => void>();
  readonly #secrets = new Set<string>();
  readonly #keepers = new Set<Secrets>();
  readonly #report: (message: string) => void;
  #offered?: { tools: ToolDefinition[]; instructions: Instructions[] };

  constructor(servers: readonly McpServerConfig[], options: BridgeOptions) {
    const wanted = servers.map(fromPastedEntry).filter(({ disabled }) => !disabled);
    const twice = wanted.find(({ name }, index) => wanted.findIndex((other) => other.name === name) < index);
    if (twice) throw fault('CONFIG_INVALID', `Two MCP servers are named "${twice.name}". Rename one.`);

    // A report may go to stderr, which the `secrets` service does not cover.
    const redact = (text: string): string =>
      [...this.#secrets].reduce((rest, secret) => rest.replaceAll(secret, '[redacted]'), text);
    this.#report = (message) => (options.onProblem ?? warn)(redact(message));
    const onSecret = (secret: string = ''): void => {
      if (secret.length < SHORTEST_SECRET) return;
      this.#secrets.add(secret);
      for (const keeper of this.#keepers) keeper.add(secret);
    };
    const onOfferChanged = (): void => {
      this.#offered = undefined;
      for (const update of this.#runtimes) update();
    };
    const shared = { ...options, onProblem: this.#report, onSecret, onOfferChanged, redact };
    this.connections = wanted.map((server) => new McpConnection(server, shared));
  }

  get tools(): ToolDefinition[] {
    return this.#offer().tools;
  }

  get instructions(): Instructions[] {
    return this.#offer().instructions;
  }

  /** Starts the servers side by side, except those that wait to be asked for. One that fails is reported. */
  async start(): Promise<void> {
    await this.#startAll(this.connections.filter(({ config }) => config.autoConnect !== false));
  }

  /** Starts the servers that somebody has signed in to since they failed. */
  async startSignedIn(): Promise<undefined> {
    for (const connection of this.connections)
      if (await connection.isNewlySignedIn()) await this.#startAll([connection]);
  }

  /** Tells `keeper` the servers' keys and tokens, those to come included. */
  shareSecrets(keeper: Secrets): void {
    this.#keepers.add(keeper);
    for (const secret of this.#secrets) keeper.add(secret);
  }

  /** Keeps a plugin's tools equal to the servers'. The servers stop when the last such plugin is disposed. */
  supply(ctx: PluginContext): void {
    this.shareSecrets(ctx.use('secrets'));
    for (const connection of this.connections) connection.moveTo(ctx.use('runs').workspaceRoot);
    tapInstructions(ctx, () => this.instructions);
    ctx.tap('runPrepare', () => this.startSignedIn(), { stage: STAGE.first });

    let removals: (() => void)[] = [];
    const update = (): void => {
      for (const remove of removals) remove();
      removals = [];
      for (const tool of this.tools) {
        try {
          removals.push(ctx.add('tools', tool));
        } catch (error) {
          this.#report(`The MCP tool "${tool.name}" is left out. ${messageOf(error)}`);
        }
      }
    };
    update();
    this.#runtimes.add(update);
    ctx.defer(async () => {
      this.#runtimes.delete(update);
      if (this.#runtimes.size === 0) await Promise.all(this.connections.map((connection) => connection.stop()));
    });
  }

  async close(): Promise<void> {
    await Promise.all(this.connections.map((connection) => connection.close()));
  }

  async #startAll(connections: readonly McpConnection[]): Promise<void> {
    const report = (error: SDKError): unknown => error.code !== 'MCP_DISCONNECTED' && this.#report(error.message);
    await Promise.all(connections.map((connection) => connection.start().catch(report)));
  }

  #offer(): { tools: ToolDefinition[]; instructions: Instructions[] } {
    if (this.#offered) return this.#offered;
    const servers = this.connections.map((connection) => ({ connection, tools: toolsOf(connection) }));
    const instructions = servers.flatMap(({ connection: { config, offer }, tools }) => {
      const text = offer?.instructions?.trim();
      return text ? [{ server: config.name, text, toolNames: new Set(tools.map(({ name }) => name)) }] : [];
    });
    this.#offered = { tools: servers.flatMap(({ tools }) => tools), instructions };
    return this.#offered;
  }
}

/** Logging is off by default, and a server that is missing without a word is hard to find. */
function warn(message: string): void {
  process.emitWarning(message, 'McpWarning');
}
