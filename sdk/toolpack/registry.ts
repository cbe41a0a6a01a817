import type { PluginInfo, ToolDefinition, ToolSpec } from 'toolpack-runtime/plugin';
import type { Connection } from './connection.js';

/** A view of the loaded tools. It always shows the newest plugin set. */
export class ToolRegistry {
  /** @internal */
  constructor(private readonly connection: Connection) {}

  /** Adds a tool at once, in place of any other of that name. Runs in flight see it from their next round. */
  register(tool: ToolDefinition): void {
    this.connection.registrations.register('tools', tool);
  }

  get(name: string): ToolDefinition | undefined {
    return this.connection.engine.kernel.items('tools').get(name);
  }

  has(name: string): boolean {
    return this.get(name) !== undefined;
  }

  getAll(): ToolDefinition[] {
    return [...this.connection.engine.kernel.items('tools').values()];
  }

  getNames(): string[] {
    return this.getAll().map((tool) => tool.name);
  }

  getByCategory(category: string): ToolDefinition[] {
    return this.getAll().filter((tool) => tool.category === category);
  }

  getCategories(): string[] {
    return [...new Set(this.getAll().flatMap((tool) => tool.category ?? []))];
  }

  /** The tools without their code. */
  getSchemas(): (ToolSpec & Pick<ToolDefinition, 'displayName' | 'category'>)[] {
    return this.getAll().map(({ name, displayName, description, parameters, category }) => ({
      name,
      displayName,
      description,
      parameters,
      category,
    }));
  }

  /** The plugins that contribute tools. */
  getProjects(): PluginInfo[] {
    return this.connection.engine.kernel.plugins.list().filter(({ state, items }) => state === 'active' && items.tools);
  }
}
