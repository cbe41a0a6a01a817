import type { Tool } from '@modelcontextprotocol/sdk/types.js';
import type { Effect, ToolContext, ToolDefinition } from 'toolpack-runtime/plugin';
import { defineTool, object, record, text } from 'toolpack-runtime/plugin';
import type { McpConnection } from './connection.js';
import { allPages } from './pages.js';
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

  // Where names clash, the server's own tool comes later and wins.
  const byName = new Map([...reading, ...own].map((tool) => [tool.name, tool]));
  return [...byName.values()].map((tool) => ({
    displayName: `${displayName}: ${tool.name}`,
    ...tool,
    name: toolPrefix + tool.name,
    category: 'mcp',
    timeoutMs: 0,
  }));
}

function serverTool(connection: McpConnection, tool: Tool): ToolDefinition {
  const title = tool.title ?? tool.annotations?.title;
  return {
    name: tool.name,
    ...(title && { displayName: title }),
    description: tool.description ?? title ?? tool.name,
    parameters: tool.inputSchema,
    effects: effectsOf(tool, connection.config.url !== undefined),
    // A program may take a tool from its project and call it without a context.
    execute: async (args, context?: ToolContext) => toOutput(await connection.callTool(tool, args, context?.signal)),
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
      execute: ({ cursor }, { signal }) =>
        connection.request(async ({ client }, options) => {
          const { resources, nextCursor } = await client.listResources({ cursor }, options);
          // Templates are optional, and a server without them answers with an error.
          const pages = cursor ? [] : await allPages((at) => client.listResourceTemplates(at, options)).catch(() => []);
          return { nextCursor, templates: pages.flatMap((page) => page.resourceTemplates), resources };
        }, signal),
    }),
    defineTool({
      name: 'read_resource',
      description: `Read a resource of ${server}.`,
      parameters: object({ uri: text("The resource's URI") }),
      async execute(params, { signal }) {
        const read = await connection.request(({ client }, options) => client.readResource(params, options), signal);
        return toOutput({ content: read.contents.map((resource) => ({ type: 'resource', resource })) });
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
      execute: (_args, { signal }) =>
        connection.request(async ({ client }, options) => {
          return (await allPages((at) => client.listPrompts(at, options))).flatMap((page) => page.prompts);
        }, signal),
    }),
    defineTool({
      name: 'get_prompt',
      description: `Get a prompt of ${server}, with its arguments filled in.`,
      parameters: object({ name: text("The prompt's name") }, { arguments: record('By name', text('')) }),
      async execute(params, { signal }) {
        const prompt = await connection.request(({ client }, options) => client.getPrompt(params, options), signal);
        const blocks = prompt.messages.flatMap(({ role, content }) => [
          { type: 'text', text: `${role}:` } as const,
          content,
        ]);
        return { ...toOutput({ content: blocks }), value: prompt };
      },
    }),
  ];
}
