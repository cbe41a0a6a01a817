import { isRecord, type ToolSpec } from 'toolpack-runtime/plugin';

/** Deeper parts are `unknown`, which also ends a schema that refers to itself. */
const DEEPEST = 6;

const isIdentifier = (name: string): boolean => /^[A-Za-z_$][\w$]*$/.test(name);

/** How a script calls the tool, in TypeScript. `name` is the one that the model knows. */
export function signatureOf(name: string, { parameters }: ToolSpec): string {
  const member = isIdentifier(name) ? `.${name}` : `[${JSON.stringify(name)}]`;
  return `tools${member}(args: ${typeOf(parameters, parameters, 0)}): Promise<{ content: string; value: unknown }>`;
}

function typeOf(schema: unknown, root: unknown, depth: number): string {
  if (!isRecord(schema) || depth > DEEPEST) return 'unknown';
  const inner = (part: unknown): string => typeOf(part, root, depth + 1);
  const { $ref, type, items, properties, required, additionalProperties, allOf } = schema;
  const values = 'const' in schema ? [schema.const] : schema.enum;
  const choices = schema.anyOf ?? schema.oneOf;

  if (typeof $ref === 'string')
    return inner(
      $ref
        .split('/')
        .slice(1)
        .reduce((part: unknown, key) => Object(part)[key], root),
    );
  if (Array.isArray(values)) return values.map((value) => JSON.stringify(value)).join(' | ');
  if (isRecord(properties)) {
    const fields = Object.entries(properties).map(([field, part]) => {
      const mark = Array.isArray(required) && required.includes(field) ? '' : '?';
      return `${isIdentifier(field) ? field : JSON.stringify(field)}${mark}: ${inner(part)}`;
    });
    return fields.length > 0 ? `{ ${fields.join('; ')} }` : '{}';
  }
  if (Array.isArray(choices)) return choices.map(inner).join(' | ');
  if (Array.isArray(allOf)) return allOf.map((part) => `(${inner(part)})`).join(' & ');
  if (Array.isArray(type)) return type.map((one) => typeOf({ ...schema, type: one }, root, depth)).join(' | ');
  if (type === 'array') return `Array<${inner(items)}>`;
  if (type === 'object') return `Record<string, ${inner(additionalProperties)}>`;
  return type === 'integer' ? 'number' : String(type ?? 'unknown');
}
