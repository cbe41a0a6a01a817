import { type Effect, fault, type JsonSchema, type ToolDefinition } from 'toolpack-runtime/plugin';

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

export async function fromLemmyTool(tool: LemmyTool): Promise<ToolDefinition> {
  if (DEFINITION in tool) return tool[DEFINITION] as ToolDefinition;
  const { name, description, category = 'custom', schema, effects = EFFECTS_OF_CATEGORY[category] } = tool;
  if (typeof schema?.safeParseAsync !== 'function')
    throw fault('CONFIG_INVALID', `The "schema" of the tool "${name}" must be a Zod schema, such as z.object({}).`);
  return {
    ...{ name, description, category, effects },
    parameters: await toJsonSchema(schema),
    // Zod decides, since refinements, coercion and transforms have no JSON Schema.
    async parse(args) {
      const { success, data, error } = await schema.safeParseAsync(args);
      if (success) return data as Record<string, unknown>;
      throw new Error(
        error?.issues
          .map(({ path, message }) => (path.length > 0 ? `"${path.join('.')}": ${message}.` : `${message}.`))
          .join(' '),
      );
    },
    execute: (args, { signal }) => tool.execute(args, signal),
  };
}

async function toJsonSchema(schema: ZodLike): Promise<JsonSchema> {
  const converted: JsonSchema =
    '_zod' in schema
      ? (await import('zod/v4/core')).toJSONSchema(schema as never, {
          io: 'input',
          unrepresentable: 'any',
          target: 'draft-7',
          // Early versions of Zod 4 keep descriptions in a registry that another copy of Zod cannot see.
          override({ zodSchema, jsonSchema }) {
            const { description } = zodSchema as { description?: string };
            if (description) jsonSchema.description = description;
          },
        })
      : (await import('zod-to-json-schema')).zodToJsonSchema(schema as never, {
          removeAdditionalStrategy: 'strict',
          pipeStrategy: 'input',
        });
  return { ...converted };
}
