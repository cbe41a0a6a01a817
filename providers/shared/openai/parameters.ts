// What Chat Completions and Responses have in common.
import { type JsonSchema, type ModelRequest, portableName, type ResponseFormat } from 'toolpack-runtime/plugin';
import type { Pdf } from '../encoder.js';
import { COMMON_FORMATS, rewrite, spellOut } from '../tool-schema.js';

/** OpenAI's reasoning models, which refuse sampling settings and `max_tokens`. */
export function reasons(model: string): boolean {
  return /^(ft:)?(o\d|gpt-([5-9]|\d\d)(?!\d*-turbo)(?!.*-chat))/.test(model);
}

/** From gpt-5.4 on, tools and reasoning go together only in the Responses API. */
export function refusesToolsWhileReasoning(model: string): boolean {
  return reasons(model) && Number(/^gpt-(\d+(\.\d+)?)/.exec(model)?.[1]) >= 5.4;
}

export function sampling({ model, temperature, topP }: ModelRequest): { temperature?: number; top_p?: number } {
  return reasons(model) ? {} : { temperature, top_p: topP };
}

export function fileFields({ name, data }: Pdf): { filename: string; file_data: string } {
  // The API goes by the name's ending.
  return { filename: name.replace(/(\.pdf)?$/i, '.pdf'), file_data: `data:application/pdf;base64,${data}` };
}

export function schemaFormat({ name, schema }: Extract<ResponseFormat, { type: 'json_schema' }>): {
  name: string;
  schema: JsonSchema;
  strict: boolean;
} {
  const strict = canBeStrict(schema);
  const accepted = strict ? rewrite(schema, (node) => spellOut(node, isUnenforced)) : schema;
  return { name: portableName(name || 'response').slice(0, 64), schema: accepted, strict };
}

function isUnenforced(keyword: string, value: unknown): boolean {
  if (keyword === 'format') return !COMMON_FORMATS.includes(String(value));
  return keyword === 'propertyNames' || (keyword === 'pattern' && /\(\?<?[=!]/.test(String(value)));
}

/** Strict mode guarantees the shape, but refuses a schema with an optional field, an open object or an untyped node. */
function canBeStrict(schema: JsonSchema): boolean {
  let fits = schema.type === 'object' && !schema.anyOf;
  rewrite(schema, (node) => {
    const required = (node.required ?? []) as string[];
    const isClosed =
      node.additionalProperties === false &&
      Object.keys(node.properties ?? {}).every((name) => required.includes(name));
    const types = [node.type].flat();
    if ((types.includes('object') && !isClosed) || (types.includes('array') && !node.items)) fits = false;
    if (!(node.type || node.anyOf || node.$ref)) fits = false;
    if (['oneOf', 'allOf', 'not', 'if', 'uniqueItems', 'patternProperties'].some((keyword) => keyword in node))
      fits = false;
    return node;
  });
  return fits;
}
