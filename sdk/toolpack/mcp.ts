import type { InferInput, Manifest, McpServerStatus, PluginContext } from 'toolpack-runtime/plugin';
import { fault, object, problemsWith, text, typed } from 'toolpack-runtime/plugin';
import { mcpProjectSettings } from '../../plugins/mcp/mcp/settings.js';
import type { McpBridge } from '../../plugins/mcp/shared/bridge.js';
import type { ToolProject, ToolProjectManifest } from '../../schemas/tool-project.js';
import { standalone } from '../engine/standalone.js';

const { servers, ...settings } = mcpProjectSettings;
const configSchema = object(
  { servers },
  {
    ...settings,
    key: text("The project's key. The default is made from the servers' names"),
    onProblem: typed<(message: string) => void>('Hears of a server that fails. The default is a process warning'),
  },
);

export type McpToolsConfig = InferInput<typeof configSchema>;

/** A tool project whose tools follow its MCP servers. */
export interface McpToolProject extends ToolProject {
  readonly servers: readonly McpServerStatus[];
  /** The same as `disconnectMcpToolProject`. */
  disconnect(): Promise<void>;
}

/**
 * Starts MCP servers side by side and gathers their tools. A server that fails is reported, and the rest carry on.
 * @example
 * const files = await createMcpToolProject({
 *   servers: [{ name: 'files', command: 'npx', args: ['-y', '@modelcontextprotocol/server-filesystem', '.'] }],
 * });
 * const sdk = await Toolpack.init({ provider: 'openai', customTools: [files] });
 */
export async function createMcpToolProject(config: McpToolsConfig): Promise<McpToolProject> {
  const problems = await problemsWith(configSchema, config);
  if (problems) throw fault('CONFIG_INVALID', `createMcpToolProject: ${problems}`);

  const { McpBridge } = await import('../../plugins/mcp/shared/bridge.js');
  const bridge = new McpBridge(config.servers, { ...config, ...standalone(), usesStoredTokens: true });
  await bridge.start();
  const derivedKey = ['mcp', ...config.servers.map(({ name }) => name), 'tools'].join('-').toLowerCase();
  return asProject(bridge, config.key ?? derivedKey.replace(/[^a-z0-9]+/g, '-'));
}

/** Ends the project's servers, with every process that they started. Its tools fail from then on. */
export async function disconnectMcpToolProject(project: McpToolProject): Promise<void> {
  await project.disconnect();
}

/** It is a plugin too, which is how a runtime that has loaded it learns of a server's new tools. */
function asProject(bridge: McpBridge, key: string): McpToolProject & { setup(ctx: PluginContext): void } {
  const description = 'Tools of MCP servers';
  const manifest: Manifest = {
    name: key,
    version: '1.0.0',
    apiVersion: 1,
    description,
    kind: 'tools',
    requires: { runs: '*', secrets: '*' },
  };
  // A plugin's manifest may list no other fields, so those of a project's manifest are not enumerable.
  Object.defineProperties(manifest, {
    key: { value: key },
    displayName: { value: 'MCP tools' },
    category: { value: 'mcp' },
    tools: { get: () => bridge.tools.map(({ name }) => name) },
  });
  return {
    manifest: manifest as Manifest & ToolProjectManifest,
    get tools() {
      return bridge.tools;
    },
    get servers() {
      return bridge.connections.map(({ status }) => status);
    },
    setup: (ctx) => bridge.supply(ctx),
    disconnect: () => bridge.close(),
  };
}
