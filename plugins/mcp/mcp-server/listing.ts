import type { CallToolResult, Tool } from '@modelcontextprotocol/sdk/types.js';
import { portableName, type ToolDefinition, type ToolResult } from 'toolpack-runtime/plugin';

/** MCP allows dots in a name, but many hosts hand it on to a model API that does not. The executor takes both forms. */
export function describeTools(tools: readonly ToolDefinition[]): Tool[] {
  const taken = new Set(tools.map(({ name }) => name));
  return tools.map(({ name, displayName, description, parameters, effects }) => {
    const offered = taken.has(portableName(name)) ? name : portableName(name);
    taken.add(offered);
    return {
      name: offered,
      title: displayName ?? name,
      description,
      inputSchema: { ...parameters, type: 'object' },
      annotations: effects && {
        readOnlyHint: !effects.includes('write') && !effects.includes('shell'),
        openWorldHint: effects.includes('network') || effects.includes('shell'),
      },
    };
  });
}

/** A result's `value` stays behind: `toolResult` taps redact only what a model would read. */
export function describeResult({ content, images = [], isError }: ToolResult): CallToolResult {
  const pictures = images.map(({ source }): CallToolResult['content'][number] =>
    source.type === 'data'
      ? { type: 'image', data: source.data, mimeType: source.mimeType }
      : { type: 'text', text: `[Image: ${source.type === 'url' ? source.url : source.path}]` },
  );
  return { content: [{ type: 'text', text: content }, ...pictures], isError };
}
