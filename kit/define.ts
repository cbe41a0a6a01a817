import type { AnyContext } from '../schemas/context.js';
import type { AnySchema, Infer, JsonSchema, Parsed } from '../schemas/json-schema.js';
import type { Manifest } from '../schemas/manifest.js';
import type { Plugin, PluginContext } from '../schemas/plugin.js';
import type { ToolDefinition } from '../schemas/run.js';
import { readTool } from './read-schema.js';
import { isLibrarySchema } from './schema-libraries.js';

/**
 * Gives a plugin its types: the type of `config` follows from the manifest's `configSchema`.
 * @example
 * export default definePlugin({
 *   manifest: { name: 'no-deletes', version: '1.0.0', apiVersion: 1 },
 *   setup(ctx) {
 *     ctx.tap('toolGuard', (call) => call.name === 'fs.delete_file' && { deny: 'Deleting is off' });
 *   },
 * });
 */
export function definePlugin<const Schema extends JsonSchema = { type: 'object' }>(plugin: {
  manifest: Omit<Manifest, 'configSchema'> & { configSchema?: Schema };
  setup(ctx: PluginContext, config: Infer<Schema>): unknown;
}): Plugin<Infer<Schema>> {
  return plugin;
}

/**
 * Gives a tool its types: the type of the arguments follows from `parameters`, a JSON Schema or a Standard Schema.
 * @example
 * const greet = defineTool({
 *   name: 'greet',
 *   description: 'Greets someone',
 *   effects: [],
 *   parameters: { type: 'object', properties: { name: { type: 'string' } }, required: ['name'] },
 *   execute: ({ name }) => `Hello, ${name.trim()}!`,
 * });
 */
export function defineTool<const Schema extends AnySchema, Context = AnyContext>(
  tool: Omit<ToolDefinition<Parsed<Schema>, Context>, 'parameters'> & { parameters: Schema },
): ToolDefinition {
  const definition = tool as ToolDefinition;
  return isLibrarySchema(tool.parameters) ? readTool(definition) : definition;
}
