import type { LemmyTool } from '../engine/lemmy-tool.js';

/**
 * Gives a tool its types: the type of the arguments follows from `schema`, which may be of Zod 3 or Zod 4.
 * @example
 * const shout = defineTool({
 *   name: 'Shout',
 *   description: 'Repeats text loudly',
 *   schema: z.object({ text: z.string() }),
 *   execute: async ({ text }) => text.toUpperCase(),
 * });
 */
export function defineTool<Args, Result>(tool: LemmyTool<Args, Result>): LemmyTool<Args, Result> {
  return { category: 'custom', ...tool };
}

/** Tools by name. A tool takes the place of an earlier one of its name. */
export class ToolRegistry {
  readonly #tools = new Map<string, LemmyTool>();

  addTool<Args, Result>(tool: LemmyTool<Args, Result>): void {
    this.#tools.set(tool.name, tool as LemmyTool);
  }

  getTool(name: string): LemmyTool | undefined {
    return this.#tools.get(name);
  }

  getToolsByCategory(category: string): LemmyTool[] {
    return this.listAllTools().filter((tool) => tool.category === category);
  }

  listAllTools(): LemmyTool[] {
    return [...this.#tools.values()];
  }
}

/** The same as `new ToolRegistry()`. */
export function createToolRegistry(): ToolRegistry {
  return new ToolRegistry();
}
