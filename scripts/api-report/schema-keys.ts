import type { JsonSchema } from 'toolpack-runtime/plugin';

interface Known {
  readonly type?: string | string[];
  readonly enum?: unknown[];
  readonly const?: unknown;
  readonly default?: unknown;
  readonly anyOf?: JsonSchema[];
  readonly items?: JsonSchema;
  readonly properties?: Record<string, JsonSchema>;
  readonly required?: string[];
  readonly additionalProperties?: JsonSchema | boolean;
}

/** A line for each value that the schema allows: its path, its type and its default. */
export function keysOf(schema: JsonSchema, path: string): string[] {
  const {
    type = 'unknown',
    anyOf,
    items,
    properties,
    required = [],
    additionalProperties: rest,
    ...known
  } = schema as Known;
  if (anyOf) return anyOf.flatMap((choice) => keysOf(choice, path));
  if (items) return keysOf(items, `${path}[]`);
  if (typeof rest === 'object') return keysOf(rest, `${path}.*`);
  if (properties) {
    return Object.entries(properties).flatMap(([key, field]) =>
      keysOf(field, `${path && `${path}.`}${key}${required.includes(key) ? '!' : ''}`),
    );
  }
  const values = known.enum ?? ('const' in known ? [known.const] : undefined);
  const kinds = values?.map((value) => JSON.stringify(value)) ?? [type].flat();
  return [`${path}: ${kinds.join(' | ')}${'default' in known ? ` = ${JSON.stringify(known.default)}` : ''}`];
}
