import type { StandardJSONSchemaV1, StandardSchemaV1 } from '@standard-schema/spec';
import type { JsonSchema } from '../schemas/json-schema.js';
import { loadConverter } from './load-converter.js';
import { isPlain, isRecord } from './values.js';

/** Zod before 3.24, which is older than the standard. */
interface EarlyZod {
  safeParseAsync(value: unknown): Promise<{ data?: unknown; error?: { issues: StandardSchemaV1.Issue[] } }>;
}

export type LibrarySchema = (StandardSchemaV1 & Partial<StandardJSONSchemaV1>) | EarlyZod;

const ZOD_OPTIONS = {
  unrepresentable: 'any',
  // Early versions of Zod 4 keep descriptions in a registry that another copy of Zod cannot see.
  override({ zodSchema, jsonSchema }: { zodSchema: object; jsonSchema: { description?: string } }): void {
    const { description } = zodSchema as { description?: string };
    if (description) jsonSchema.description = description;
  },
} as const;

export function isLibrarySchema(schema: unknown): schema is LibrarySchema {
  // What `z.toJSONSchema` returns has a hidden `~standard`, and is meant as the JSON Schema that it looks like.
  if (isPlain(schema) && !Object.prototype.propertyIsEnumerable.call(schema, '~standard')) return false;
  const fields = Object(schema);
  return typeof fields['~standard']?.validate === 'function' || typeof fields.safeParseAsync === 'function';
}

/** The library decides, since refinements, coercion and transforms have no JSON Schema. Rejects with the problems. */
export async function parseWith(schema: LibrarySchema, given: unknown): Promise<unknown> {
  const result = await validate(schema, given);
  if (!result.issues) return result.value;
  const sentences = result.issues.map(({ path = [], message }) => {
    const field = Array.from(path, (step) => String(isRecord(step) ? step.key : step)).join('.');
    return field ? `"${field}": ${message}.` : `${message}.`;
  });
  throw new Error(sentences.join(' '));
}

async function validate(schema: LibrarySchema, value: unknown): Promise<StandardSchemaV1.Result<unknown>> {
  // Through the standard, Zod runs an async refinement twice, and leaves a rejection of the first try unhandled.
  if (!('safeParseAsync' in schema)) return schema['~standard'].validate(value);
  const { data, error } = await schema.safeParseAsync(value);
  return error ? { issues: error.issues } : { value: data };
}

/** What a model must write to satisfy the schema. Whatever JSON Schema cannot express is left open. */
export function jsonSchemaOf(schema: LibrarySchema): JsonSchema {
  const { vendor = 'zod', jsonSchema = undefined } = '~standard' in schema ? schema['~standard'] : {};
  if (jsonSchema) {
    const libraryOptions = vendor === 'zod' ? ZOD_OPTIONS : undefined;
    return { ...jsonSchema.input({ target: 'draft-07', libraryOptions }) };
  }
  if (vendor === 'zod') return fromZod(schema);
  if (vendor !== 'valibot') throw new Error(`This version of ${vendor} gives no JSON Schema to show to a model.`);
  const { toJsonSchema } = loadConverter<typeof import('@valibot/to-json-schema')>('@valibot/to-json-schema');
  return { ...toJsonSchema(schema as never, { typeMode: 'input', errorMode: 'ignore' }) };
}

/** Zod 3, Zod Mini and Zod before 4.2 need a converter. */
function fromZod(schema: object): JsonSchema {
  if (!('_zod' in schema)) {
    const { zodToJsonSchema } = loadConverter<typeof import('zod-to-json-schema')>('zod-to-json-schema');
    return zodToJsonSchema(schema as never, { removeAdditionalStrategy: 'strict', pipeStrategy: 'input' });
  }
  const { toJSONSchema } = loadConverter<typeof import('zod/v4/core')>('zod/v4/core');
  return { ...toJSONSchema(schema as never, { ...ZOD_OPTIONS, io: 'input', target: 'draft-7' }) };
}
