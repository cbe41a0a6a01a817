import { type Effect, fault, type ToolDefinition } from 'toolpack-runtime/plugin';
import { isLibrarySchema, jsonSchemaOf, parseWith } from '../../kit/schema-libraries.js';

/** What Zod 3 and Zod 4 schemas have in common. */
export interface ZodLike<Value = unknown> {
  readonly _output: Value;
  parse(value: unknown): Value;
  safeParseAsync(value: unknown): Promise<{
    readonly success: boolean;
    readonly data?: Value;
    readonly error?: {
      readonly issues: readonly { readonly path: readonly PropertyKey[]; readonly message: string }[];
    };
  }>;
}

/** A tool in the form of lemmy-tools. */
export interface LemmyTool<Args = Record<string, unknown>, Result = unknown> {
  name: string;
  description: string;
  category?: string;
  tags?: string[];
  version?: string;
  experimental?: boolean;
  /** What the security switches go by. The default follows from the categories `shell` and `web`. */
  effects?: readonly Effect[];
  schema: ZodLike<Args>;
  execute(args: Args, signal?: AbortSignal): Promise<Result>;
}

/** Holds the runtime's own definition on a lemmy tool that is only a view of one. */
export const DEFINITION = Symbol.for('toolpack-runtime.definition');

const EFFECTS_OF_CATEGORY: Readonly<Record<string, readonly Effect[]>> = { shell: ['shell'], web: ['network'] };

export function isLemmyTool(tool: unknown): tool is LemmyTool {
  return typeof tool === 'object' && tool !== null && !('parameters' in tool) && 'schema' in tool;
}

export function fromLemmyTool(tool: LemmyTool): ToolDefinition {
  if (DEFINITION in tool) return tool[DEFINITION] as ToolDefinition;
  const { name, description, category = 'custom', effects = EFFECTS_OF_CATEGORY[category] } = tool;
  const schema: unknown = tool.schema;
  if (!isLibrarySchema(schema))
    throw fault('CONFIG_INVALID', `The "schema" of the tool "${name}" must be a Zod schema, such as z.object({}).`);
  return {
    ...{ name, description, category, effects },
    parameters: jsonSchemaOf(schema),
    parse: (args) => parseWith(schema, args) as Promise<Record<string, unknown>>,
    execute: (args, { signal }) => tool.execute(args, signal),
  };
}
