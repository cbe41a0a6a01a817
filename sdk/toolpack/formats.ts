import type { CheckedSchema, ResponseFormat, RunOptions } from 'toolpack-runtime/plugin';
import { InvalidRequestError, messageOf } from 'toolpack-runtime/plugin';
import { readSchema } from '../../kit/read-schema.js';
import type { RunRequest } from '../../schemas/completion.js';

export function schemaAt(field: string, schema: unknown): CheckedSchema {
  try {
    return readSchema(schema);
  } catch (error) {
    throw new InvalidRequestError(`"${field}" cannot be used. ${messageOf(error)}`, error);
  }
}

export function toResponseFormat(given: RunRequest['response_format'] | null): ResponseFormat | undefined {
  if (given === undefined || given === null) return undefined;
  const format = typeof given === 'string' ? { type: given } : given;
  if (format.type === 'text' || format.type === 'json_object') return { type: format.type };
  if (format.type === 'json_schema') {
    const { name, schema } = ('json_schema' in format ? format.json_schema : format) ?? {};
    if (schema)
      return { type: format.type, schema: schemaAt('response_format', schema).jsonSchema, ...(name && { name }) };
  }
  throw new InvalidRequestError(
    '"response_format" must be "text", "json_object", { type: "json_schema", schema } or { type: "json_schema", json_schema: { schema } }.',
  );
}

/** The work of a run whose request has `compact` or an `output`. */
export function toPerform({ compact, output, response_format }: RunRequest): RunOptions['perform'] {
  if (compact) return (run) => run.use('compaction').perform(run, compact === true ? undefined : compact);
  if (output === undefined || output === null) return undefined;
  if (response_format) throw new InvalidRequestError('A request has "output" or "response_format", not both.');
  const schema = schemaAt('output', output);
  return (run) => run.use('output').perform(run, schema);
}
