import { resolve } from 'node:path';
import type { InferInput } from 'toolpack-runtime/plugin';
import {
  didYouMean,
  either,
  fault,
  messageOf,
  object,
  once,
  options,
  problemsWith,
  record,
  text,
} from 'toolpack-runtime/plugin';
import { strings } from '../../schemas/json-schema.js';
import { fromLemmyTool, type LemmyTool } from '../engine/lemmy-tool.js';
import { getBuiltinTools } from './builtin/index.js';
import type { Context } from './context.js';
import { readEnvironment, strictest } from './environment.js';
import { MCPRegistry, type MCPServerConfig } from './mcp/index.js';
import { lemmyViews } from './native-tool.js';
import { ToolRegistry } from './registry.js';
import { toolSettings } from './tool-runtime.js';

const server = object(
  { command: text('') },
  { args: strings, env: record('', text('')), cwd: text(''), timeout: toolSettings.timeout },
);
const configSchema = options({
  builtinTools: strings,
  mcpServers: either(strings, record('', server)),
  servers: record('The same as a record in mcpServers', server),
  ...toolSettings,
});

export type LemmyToolsConfig = InferInput<typeof configSchema>;

export interface ConfiguredTools {
  readonly registry: ToolRegistry;
  readonly mcpRegistry: MCPRegistry;
  /** Checks the config and fills the registry. An MCP server that fails is a process warning, and the rest carry on. */
  initialize(): Promise<void>;
  /** Adds the tools. The time limit and the security switches then hold for every tool of that context. */
  addToContext(context: Context): void;
}

function knownServers(root: string): Record<string, MCPServerConfig> {
  const npx = (name: string, ...args: string[]): MCPServerConfig => ({
    command: 'npx',
    args: ['-y', `@modelcontextprotocol/server-${name}`, ...args],
  });
  return {
    filesystem: npx('filesystem', root),
    puppeteer: npx('puppeteer'),
    // These two are published for Python only.
    sqlite: { command: 'uvx', args: ['mcp-server-sqlite', '--db-path', resolve(root, 'database.sqlite')] },
    git: { command: 'uvx', args: ['mcp-server-git', '--repository', root] },
  };
}

/**
 * Picks built-in tools and MCP servers by name, under one set of limits.
 * @example
 * const tools = createFromConfig({ builtinTools: ['read', 'grep'], security: { allowShell: false } });
 * await tools.initialize();
 * tools.addToContext(context);
 */
export function createFromConfig(config: LemmyToolsConfig = {}): ConfiguredTools {
  const registry = new ToolRegistry();
  const mcpRegistry = new MCPRegistry();
  const { builtinTools, mcpServers: named, servers, ...settings } = config;
  let isInitialized = false;

  async function initialize(): Promise<void> {
    const problems = await problemsWith(configSchema, config);
    if (problems) throw fault('CONFIG_INVALID', `createFromConfig: ${problems}`);
    const environment = readEnvironment(config.env);
    const builtIn = Object.fromEntries(getBuiltinTools().map((tool) => [tool.name, tool]));
    const tools: LemmyTool[] = (builtinTools ?? Object.keys(builtIn)).map(
      (name) => lookUp('built-in tool', name, builtIn)[1],
    );

    const mcpServers = named ?? environment.mcpServers ?? [];
    const known = knownServers(resolve(config.workspaceRoot ?? environment.root ?? '.'));
    const wanted = Array.isArray(mcpServers)
      ? Object.fromEntries(mcpServers.map((name) => lookUp('known MCP server', name, known)))
      : mcpServers;
    const starts = Object.entries({ ...wanted, ...servers }).map(([name, start]) =>
      mcpRegistry.registerServer(name, start),
    );
    await Promise.all(
      starts.map((start) => start.catch((error: unknown) => process.emitWarning(messageOf(error), 'McpWarning'))),
    );

    // Views of their own, so that the limits also hold when a tool is taken from the registry and called.
    const view = lemmyViews(settings);
    for (const tool of [...tools, ...(await mcpRegistry.getAvailableTools())])
      registry.addTool(view(fromLemmyTool(tool)));
    isInitialized = true;
  }

  return {
    registry,
    mcpRegistry,
    initialize: once(initialize),
    addToContext(context) {
      if (!isInitialized) throw fault('RUNTIME_NOT_STARTED', 'Await initialize() before addToContext().');
      const { runtime } = context;
      const { settings: own } = runtime;
      const { workspaceRoot = own.workspaceRoot, timeout = own.timeout, env = own.env } = config;
      // The config's `env` takes the place of the context's, whose switches must not be lost with it.
      const security = strictest(own.security, readEnvironment(own.env).security, config.security);
      runtime.settings = { ...own, workspaceRoot, timeout, env, security };
      for (const tool of registry.listAllTools()) context.addTool(tool);
    },
  };
}

function lookUp<Value>(what: string, name: string, known: Record<string, Value>): [string, Value] {
  const plain = (word: string): string => word.toLowerCase().replace(/[\s_-]/g, '');
  const found = Object.entries(known).find(([key]) => plain(key) === plain(name));
  if (found) return found;
  throw fault(
    'CONFIG_INVALID',
    `There is no ${what} "${name}".${didYouMean(name, Object.keys(known), { orList: true })}`,
  );
}
