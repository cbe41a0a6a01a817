import { fault, messageOf, type ToolDefinition, type ToolOutput } from 'toolpack-runtime/plugin';
import { McpBridge } from '../../../plugins/mcp/shared/bridge.js';
import type { LemmyTool } from '../../engine/lemmy-tool.js';
import { standalone } from '../../engine/standalone.js';
import { lemmyViews } from '../native-tool.js';

export interface MCPServerConfig {
  command: string;
  args?: string[];
  env?: Record<string, string>;
  cwd?: string;
  /** The time limit of a call, in milliseconds. */
  timeout?: number;
}

/**
 * MCP servers, and their tools under the names `mcp__SERVER__TOOL`.
 * @example
 * const registry = new MCPRegistry();
 * await registry.registerServer('files', { command: 'npx', args: ['-y', '@modelcontextprotocol/server-filesystem', '.'] });
 * for (const tool of await registry.getAvailableTools()) context.addTool(tool);
 */
export class MCPRegistry {
  readonly #bridges = new Map<string, McpBridge>();
  readonly #view = lemmyViews();

  /** Starts the server. Rejects with an error whose `type` is `mcp_error` if that fails. */
  async registerServer(name: string, { timeout: requestTimeoutMs, ...config }: MCPServerConfig): Promise<void> {
    if (this.#bridges.has(name)) throw mcpError(`An MCP server called "${name}" is registered already.`);
    try {
      const server = { ...config, name, requestTimeoutMs, toolPrefix: `mcp__${name}__` };
      const bridge = new McpBridge([server], { ...standalone(), canAsk: false });
      this.#bridges.set(name, bridge);
      await bridge.connections[0]?.start();
    } catch (error) {
      await this.unregisterServer(name);
      throw mcpError(messageOf(error), error);
    }
  }

  async unregisterServer(name: string): Promise<void> {
    const bridge = this.#bridges.get(name);
    this.#bridges.delete(name);
    await bridge?.close();
  }

  /** The servers' tools as they are now. */
  async getAvailableTools(): Promise<LemmyTool[]> {
    return [...this.#bridges.values()].flatMap((bridge) => bridge.tools).map((tool) => this.#view(forLemmy(tool)));
  }

  async shutdown(): Promise<void> {
    await Promise.all([...this.#bridges.keys()].map((name) => this.unregisterServer(name)));
  }
}

function forLemmy(tool: ToolDefinition): ToolDefinition {
  return {
    ...tool,
    // There is nobody to ask here, so a tool that says nothing of itself gets the protocol's cautious defaults.
    effects: tool.effects ?? ['write', 'network'],
    async execute(args, context) {
      const output = (await tool.execute(args, context)) as ToolOutput;
      const blocks = (output.value as { content?: unknown[] } | undefined)?.content;
      return blocks ? { ...output, value: blocks.length === 1 ? blocks[0] : blocks } : output;
    },
  };
}

const mcpError = (message: string, cause?: unknown): Error =>
  Object.assign(fault('MCP_ERROR', message, cause), { type: 'mcp_error' });
