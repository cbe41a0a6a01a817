import type { CheckedSchema } from '../schemas/json-schema.js';
import type { ToolDefinition } from '../schemas/run.js';
import { fault, messageOf } from './errors.js';
import { isLibrarySchema, jsonSchemaOf, parseWith } from './schema-libraries.js';
import { isPlain, isRecord, oncePer, withFields } from './values.js';

const RULE = /^(type|\$ref|(any|one|all)Of|not|if|enum|const|items|required|\w*[pP]roperties|propertyNames)$/;
const ANNOTATION = /^(\$\w+|x-.*|title|description|definitions|default|examples)$/;

/** Throws for anything but a JSON Schema or a library's schema: as a JSON Schema, it would let every value through. */
export function readSchema(schema: unknown): CheckedSchema {
  if (isLibrarySchema(schema)) return fromLibrary(schema);
  // Validators of other libraries are instances with a `type` too, but have no `properties`.
  const keys = (isPlain(schema) || (isRecord(schema) && 'properties' in schema)) && Object.keys(schema);
  if (keys && holdsLibrarySchema(schema))
    throw new Error(
      "It has a library's schema inside a plain object. Write it all in the library, as in z.object({ ... }).",
    );
  if (keys && (keys.some((key) => RULE.test(key)) || keys.every((key) => ANNOTATION.test(key))))
    return { jsonSchema: schema };
  throw new Error(
    'It is neither a JSON Schema, such as { "type": "object" }, nor a Standard Schema, such as z.object({}).',
  );
}

const fromLibrary = /* @__PURE__ */ oncePer(
  (schema: Parameters<typeof jsonSchemaOf>[0]): CheckedSchema => ({
    jsonSchema: jsonSchemaOf(schema),
    parse: (value) => parseWith(schema, value),
  }),
);

function holdsLibrarySchema(value: unknown, seen: Set<unknown> = new Set()): boolean {
  if ((typeof value !== 'object' && typeof value !== 'function') || seen.has(value)) return false;
  seen.add(value);
  if (!Array.isArray(value) && isLibrarySchema(value)) return true;
  return Object.values(value ?? {}).some((part) => holdsLibrarySchema(part, seen));
}

/**
 * The tool with a JSON Schema as its `parameters`, and with its library's check as `parse`. Throws if it has no schema.
 * The runtime does this to every tool that it is given.
 * @example const { parameters } = readTool(imported);
 */
export function readTool(tool: ToolDefinition): ToolDefinition {
  return read(tool);
}

const read = /* @__PURE__ */ oncePer((tool: ToolDefinition): ToolDefinition => {
  try {
    const { jsonSchema: parameters, parse } = readSchema(tool.parameters);
    if (!parse) return tool;
    if ((parameters.type ?? 'object') !== 'object') throw new Error('It must describe an object.');
    return withFields(tool, { parameters, ...(!tool.parse && { parse: parse as ToolDefinition['parse'] }) });
  } catch (error) {
    throw fault('ITEM_INVALID', `The tool "${tool.name}" cannot use its "parameters". ${messageOf(error)}`, error);
  }
});
