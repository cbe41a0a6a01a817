import type { McpServerConfig, PluginContext, SDKError, ToolDefinition } from 'toolpack-runtime/plugin';
import { fault, messageOf } from 'toolpack-runtime/plugin';
import { type ConnectionOptions, McpConnection } from './connection.js';
import { toolsOf } from './tools.js';

/** Several MCP servers as one live list of tools. */
export class McpBridge {
  readonly connections: readonly McpConnection[];
  readonly #runtimes = new Set<() => void>();
  readonly #report: (message: string) => void;
  #tools?: ToolDefinition[];

  constructor(servers: readonly McpServerConfig[], options: ConnectionOptions) {
    const wanted = servers.filter(({ disabled }) => !disabled);
    const twice = wanted.find(({ name }, index) => wanted.findIndex((other) => other.name === name) < index);
    if (twice) throw fault('CONFIG_INVALID', `Two MCP servers are named "${twice.name}". Rename one.`);

    this.#report = options.onProblem ?? warn;
    const onChange = (): void => {
      this.#tools = undefined;
      for (const update of this.#runtimes) update();
    };
    this.connections = wanted.map(
      (server) => new McpConnection(server, { ...options, onProblem: this.#report }, onChange),
    );
  }

  get tools(): ToolDefinition[] {
    this.#tools ??= this.connections.flatMap(toolsOf);
    return this.#tools;
  }

  /** Starts the servers side by side, except those that wait to be asked for. One that fails is reported. */
  async start(): Promise<void> {
    const eager = this.connections.filter(({ config }) => config.autoConnect !== false);
    const report = (error: SDKError): unknown => error.code !== 'MCP_DISCONNECTED' && this.#report(error.message);
    await Promise.all(eager.map((connection) => connection.start().catch(report)));
  }

  /** Keeps a plugin's tools equal to the servers'. The servers stop when the last such plugin is disposed. */
  supply(ctx: PluginContext): void {
    for (const secret of this.connections.flatMap(({ secrets }) => secrets)) ctx.use('secrets').add(secret);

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
}

/** Logging is off by default, and a server that is missing without a word is hard to find. */
function warn(message: string): void {
  process.emitWarning(message, 'McpWarning');
}
