import type { Tool } from '@modelcontextprotocol/sdk/types.js';
import { isRecord } from 'toolpack-runtime/plugin';
import { wellFormedSchema } from './schema.js';

const textOf = (value: unknown): string | undefined => (typeof value === 'string' ? value : undefined);
const flagOf = (value: unknown): boolean | undefined => (typeof value === 'boolean' ? value : undefined);

/** An item of a server's tool list, with what is malformed in it left out. One without a name is no tool. */
export function readListedTool(item: unknown): Tool | undefined {
  if (!isRecord(item) || typeof item.name !== 'string' || !item.name) return undefined;
  const hints = isRecord(item.annotations) ? item.annotations : {};
  return {
    name: item.name,
    title: textOf(item.title) ?? textOf(hints.title),
    description: textOf(item.description),
    inputSchema: wellFormedSchema(item.inputSchema) as Tool['inputSchema'],
    annotations: {
      readOnlyHint: flagOf(hints.readOnlyHint),
      destructiveHint: flagOf(hints.destructiveHint),
      openWorldHint: flagOf(hints.openWorldHint),
    },
    execution: item.execution as Tool['execution'],
  };
}
