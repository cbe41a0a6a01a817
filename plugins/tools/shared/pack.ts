import type { Manifest, Plugin, ToolDefinition } from 'toolpack-runtime/plugin';
import { pathRepairFor } from './path-repair.js';

export { defineTool as tool } from 'toolpack-runtime/plugin';

export interface Pack {
  readonly name: string;
  readonly description: string;
  /** Of each tool that names none. */
  readonly category: string;
  /** The plugins whose services the tools use. */
  readonly requires?: Manifest['requires'];
  /** Loaded only by those who list it, and so shown like their own tools. */
  readonly isOptional?: boolean;
  readonly tools: readonly ToolDefinition[];
}

/** A plugin that only contributes tools. A pack with config or resources is a full plugin that calls `inCategory`. */
export function pack({ name, description, category, requires, isOptional, tools }: Pack): Plugin {
  return {
    manifest: { name, version: '1.0.0', apiVersion: 1, description, kind: 'tools', requires },
    setup(ctx) {
      for (const definition of inCategory(category, tools))
        ctx.add('tools', isOptional ? { ...definition, core: undefined } : definition);
    },
  };
}

export function inCategory(category: string, tools: readonly ToolDefinition[]): ToolDefinition[] {
  return tools.map((definition) => ({
    category,
    displayName: definition.name,
    core: false,
    repair: pathRepairFor(definition),
    ...definition,
  }));
}
