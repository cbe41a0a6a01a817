import { isRecord, type JsonSchema } from 'toolpack-runtime/plugin';

type Node = Record<string, unknown>;

const HOLDS_ONE = ['items', 'additionalProperties', 'not', 'contains', 'if', 'then', 'else'];
const HOLDS_LIST = ['anyOf', 'oneOf', 'allOf', 'prefixItems'];
const HOLDS_NAMED = ['properties', 'patternProperties', '$defs', 'definitions'];

/** The string formats that both OpenAI and Anthropic can enforce. */
export const COMMON_FORMATS: readonly string[] = 'date-time time date duration email hostname ipv4 ipv6 uuid'.split(
  ' ',
);

/** A copy of `schema` in which `change` has rewritten every subschema, from the outside in. */
export function rewrite(schema: JsonSchema, change: (node: Node) => Node): Node {
  const node = change({ ...schema });
  const visit = (child: unknown): unknown => (isRecord(child) ? rewrite(child, change) : child);
  for (const [keyword, value] of Object.entries(node)) {
    if (HOLDS_ONE.includes(keyword)) node[keyword] = visit(value);
    else if (HOLDS_LIST.includes(keyword) && Array.isArray(value)) node[keyword] = value.map(visit);
    else if (HOLDS_NAMED.includes(keyword) && isRecord(value)) {
      node[keyword] = Object.fromEntries(Object.entries(value).map(([name, child]) => [name, visit(child)]));
    }
  }
  return node;
}

/**
 * Tool parameters as every API takes them: a plain object at the root, no tuples, and `items` on each array.
 * It may accept more than the original, against which arguments are still checked.
 */
export function portableSchema(schema: JsonSchema): Node {
  const { $schema: _, $id: __, enum: ___, not: ____, ...root } = flatten(schema, schema, new Set());
  return rewrite({ ...root, type: 'object', properties: root.properties ?? {} }, withPlainItems);
}

/** Moves the keywords that `isLost` picks into the description, where a model still sees them. */
export function spellOut(node: Node, isLost: (keyword: string, value: unknown) => boolean): Node {
  const lost = Object.entries(node).filter(([keyword, value]) => isLost(keyword, value));
  if (lost.length === 0) return node;
  const notes = lost.map(([keyword, value]) => `${keyword}: ${JSON.stringify(value)}`).join(', ');
  const kept = Object.fromEntries(Object.entries(node).filter(([keyword, value]) => !isLost(keyword, value)));
  return { ...kept, description: `${node.description ?? ''} (${notes})`.trim() };
}

/** What a `$ref` within `root` points at. */
export function lookUp(root: JsonSchema, ref: string): Node | undefined {
  if (ref !== '#' && !ref.startsWith('#/')) return undefined;
  const steps = ref.split('/').slice(1);
  const found = steps.reduce<unknown>(
    (node, step) => (node as Node | undefined)?.[decodeURIComponent(step).replaceAll('~1', '/').replaceAll('~0', '~')],
    root,
  );
  return isRecord(found) ? found : undefined;
}

/** One object with the fields of all the alternatives. A field is required only if every alternative needs it. */
function flatten(schema: JsonSchema, root: JsonSchema, seen: ReadonlySet<JsonSchema>): Node {
  if (seen.has(schema)) return {};
  const { $ref, allOf, anyOf, oneOf, ...own } = schema;
  const flattened = (list: unknown): Node[] =>
    [list]
      .flat()
      .filter(isRecord)
      .map((item) => flatten(item, root, new Set([...seen, schema])));
  const parts = [own, ...flattened(typeof $ref === 'string' && lookUp(root, $ref)), ...flattened(allOf)];
  const choices = [...flattened(anyOf), ...flattened(oneOf)];
  if (parts.length === 1 && choices.length === 0) return own;

  const variants = new Map<string, Map<string, unknown>>();
  for (const [name, field] of [...parts, ...choices].flatMap((part) => Object.entries(part.properties ?? {}))) {
    variants.set(name, (variants.get(name) ?? new Map()).set(JSON.stringify(field), field));
  }
  const fields = [...variants].map(([name, kinds]) => [
    name,
    kinds.size > 1 ? { anyOf: [...kinds.values()] } : [...kinds.values()][0],
  ]);
  const needs = (part: Node): string[] => (Array.isArray(part.required) ? part.required : []);
  const common = choices.flatMap(needs).filter((name) => choices.every((choice) => needs(choice).includes(name)));
  return {
    ...own,
    properties: Object.fromEntries(fields),
    required: [...new Set([...parts.flatMap(needs), ...common])],
  };
}

function withPlainItems({ prefixItems, additionalItems, ...node }: Node): Node {
  if (prefixItems || Array.isArray(node.items)) {
    const anyOf = [prefixItems, node.items, additionalItems].flat().filter(isRecord);
    return { ...node, items: anyOf.length > 0 ? { anyOf } : {} };
  }
  return [node.type].flat().includes('array') && !isRecord(node.items) ? { ...node, items: {} } : node;
}
