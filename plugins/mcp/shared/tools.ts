import type { Tool } from '@modelcontextprotocol/sdk/types.js';
import type { Effect, ToolDefinition } from 'toolpack-runtime/plugin';
import { defineTool, isRecord, object, record, text } from 'toolpack-runtime/plugin';
import type { McpConnection } from './connection.js';
import { allItems, itemsOf } from './pages.js';
import { toOutput } from './results.js';

/** What a server offers at present, as tools. */
export function toolsOf(connection: McpConnection): ToolDefinition[] {
  const { config, offer } = connection;
  const { name: server, displayName = server, toolPrefix = `mcp.${server}.`, autoConnect = true } = config;
  const reading = [
    ...(offer?.capabilities.resources ? resourceTools(connection) : []),
    ...(offer?.capabilities.prompts ? promptTools(connection) : []),
    ...(offer || autoConnect ? [] : [connectTool(connection, displayName)]),
  ].map((tool) => ({ ...tool, effects: config.url ? (['read', 'network'] as const) : (['read'] as const) }));
  const own = offer?.tools.map((tool) => serverTool(connection, tool)) ?? [];
  const isWanted = ({ name }: ToolDefinition): boolean =>
    !offer || ((config.includeTools?.includes(name) ?? true) && !config.excludeTools?.includes(name));

  // Where names clash, the server's own tool comes later and wins.
  const byName = new Map([...reading, ...own].map((tool) => [tool.name, tool]));
  return [...byName.values()].filter(isWanted).map((tool) => ({
    displayName: `${displayName}: ${tool.name}`,
    ...tool,
    name: toolPrefix + tool.name,
    category: 'mcp',
    timeoutMs: 0,
  }));
}

function serverTool(connection: McpConnection, tool: Tool): ToolDefinition {
  const { title } = tool;
  return {
    name: tool.name,
    ...(title && { displayName: title }),
    description: tool.description ?? title ?? tool.name,
    parameters: tool.inputSchema,
    effects: effectsOf(tool, connection.config.url !== undefined),
    execute: async (args, context) => toOutput(await connection.callTool(tool, args, context)),
  };
}

/** A hint that is left out has the protocol's cautious default. A local tool with no hints at all declares nothing. */
function effectsOf({ annotations = {} }: Tool, isRemote: boolean): Effect[] | undefined {
  const { readOnlyHint, destructiveHint, openWorldHint } = annotations;
  if (!isRemote && (readOnlyHint ?? destructiveHint ?? openWorldHint) === undefined) return undefined;
  const access = readOnlyHint ? 'read' : 'write';
  return isRemote || openWorldHint !== false ? [access, 'network'] : [access];
}

function connectTool(connection: McpConnection, displayName: string): ToolDefinition {
  return defineTool({
    name: 'connect',
    description: `Start the MCP server "${displayName}". Its tools can be called from the next step on.`,
    parameters: object({}),
    async execute() {
      await connection.start();
      return { tools: toolsOf(connection).map(({ name }) => name) };
    },
  });
}

function resourceTools(connection: McpConnection): ToolDefinition[] {
  const server = `the MCP server "${connection.config.name}"`;
  return [
    defineTool({
      name: 'list_resources',
      description: `List the resources of ${server}, one page at a time, and its URI templates.`,
      parameters: object({}, { cursor: text('The nextCursor of the page before') }),
      execute: ({ cursor }, context) =>
        connection.request(async (link, caller) => {
          const { resources, nextCursor } = await link.request('resources/list', { cursor }, caller);
          // Templates are optional, and a server without them answers with an error.
          const templates = cursor
            ? []
            : await allItems(link, 'resources/templates/list', 'resourceTemplates', caller).catch(() => []);
          return { nextCursor, templates, resources };
        }, context),
    }),
    defineTool({
      name: 'read_resource',
      description: `Read a resource of ${server}.`,
      parameters: object({ uri: text("The resource's URI") }),
      async execute(params, context) {
        const read = await connection.request(
          (link, caller) => link.request('resources/read', params, caller),
          context,
        );
        return toOutput({ content: itemsOf(read.contents).map((resource) => ({ type: 'resource', resource })) });
      },
    }),
  ];
}

function promptTools(connection: McpConnection): ToolDefinition[] {
  const server = `the MCP server "${connection.config.name}"`;
  return [
    defineTool({
      name: 'list_prompts',
      description: `List the prompts of ${server}, with their arguments.`,
      parameters: object({}),
      execute: (_args, context) =>
        connection.request((link, caller) => allItems(link, 'prompts/list', 'prompts', caller), context),
    }),
    defineTool({
      name: 'get_prompt',
      description: `Get a prompt of ${server}, with its arguments filled in.`,
      parameters: object({ name: text("The prompt's name") }, { arguments: record('By name', text('')) }),
      async execute(params, context) {
        const prompt = await connection.request((link, caller) => link.request('prompts/get', params, caller), context);
        const blocks = itemsOf(prompt.messages).flatMap((message) =>
          isRecord(message) ? [`${message.role}:`, ...itemsOf(message.content)] : [message],
        );
        return { ...toOutput({ content: blocks }), value: prompt };
      },
    }),
  ];
}
