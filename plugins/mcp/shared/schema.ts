import { unescape as decode } from 'node:querystring';
import { isRecord, type JsonSchema } from 'toolpack-runtime/plugin';
import type { Fields } from './link.js';

const MAX_DEPTH = 64;
const TYPES = new Set<unknown>(['object', 'array', 'string', 'number', 'integer', 'boolean', 'null']);
const HOLDS_ONE =
  /^(items|additional(Items|Properties)|unevaluated\w+|propertyNames|contains|contentSchema|not|if|then|else)$/;
const HOLDS_LIST = /^(anyOf|oneOf|allOf|prefixItems)$/;
const HOLDS_RECORD = /^(properties|patternProperties|dependentSchemas|definitions|\$defs)$/;

/**
 * A server's schema as that of an object, without the keywords that are malformed. A model API refuses a whole request
 * for one of those, and a validator the whole schema. Leaving one out loses little, since the server checks for itself.
 */
export function wellFormedSchema(given: unknown): JsonSchema {
  // Twice, because a reference may lead into a part that the first pass has left out.
  return withoutFaults(withoutFaults(given));
}

function withoutFaults(root: unknown): JsonSchema {
  function clean(schema: unknown, depth: number): Fields | boolean {
    if (typeof schema === 'boolean') return schema;
    if (!isRecord(schema) || depth > MAX_DEPTH) return {};
    const inner = (value: unknown): Fields | boolean => clean(value, depth + 1);
    const keywords = Object.entries(schema).flatMap(([key, value]): [string, unknown][] => {
      // A tuple as draft 7 writes it, which later drafts refuse.
      if (key === 'items' && Array.isArray(value)) return [[key, value.length > 0 ? { anyOf: value.map(inner) } : {}]];
      if (HOLDS_ONE.test(key)) return [[key, inner(value)]];
      if (HOLDS_LIST.test(key)) return Array.isArray(value) && value.length > 0 ? [[key, value.map(inner)]] : [];
      if (!HOLDS_RECORD.test(key)) return isWellFormed(key, value, schema, root) ? [[key, value]] : [];
      const named = Object.entries(isRecord(value) ? value : {});
      const kept = key === 'patternProperties' ? named.filter(([pattern]) => isPattern(pattern)) : named;
      return [[key, Object.fromEntries(kept.map(([name, field]) => [name, field === true ? {} : inner(field)]))]];
    });
    return Object.fromEntries(keywords);
  }
  return { ...(clean(isRecord(root) ? root : {}, 0) as Fields), type: 'object' };
}

const isNames = (value: unknown): value is string[] =>
  Array.isArray(value) && new Set(value).size === value.length && value.every((name) => typeof name === 'string');

function isWellFormed(key: string, value: unknown, schema: Fields, root: unknown): boolean {
  if (/^(min|max)(Length|Items|Properties|Contains)$/.test(key)) return Number.isInteger(value) && Number(value) >= 0;
  if (/^(minimum|maximum|exclusiveM..imum)$/.test(key)) return typeof value === 'number';
  if (/^(title|description|format|contentEncoding|contentMediaType|\$schema|\$comment)$/.test(key))
    return typeof value === 'string';
  if (/^(uniqueItems|readOnly|writeOnly|deprecated)$/.test(key)) return typeof value === 'boolean';
  switch (key) {
    case 'type': {
      const names = [value].flat();
      return names.length > 0 && isNames(names) && names.every((name) => TYPES.has(name));
    }
    case 'required':
      return isNames(value);
    case 'dependencies':
    case 'dependentRequired':
      return isRecord(value) && Object.values(value).every(isNames);
    case 'enum':
    case 'examples':
      return Array.isArray(value) && value.length > 0;
    case 'multipleOf':
      return typeof value === 'number' && value > 0;
    case 'pattern':
      return isPattern(value);
    case '$ref':
      return typeof value === 'string' && leadsToSchema(value, root);
    case 'nullable':
      return value === true && isWellFormed('type', schema.type, schema, root);
    default:
      // Ids and anchors serve only references of a kind that is not kept.
      return key !== 'id' && !key.startsWith('$');
  }
}

/** Servers in other languages write patterns that JavaScript does not read, such as `(?P<name>...)`. */
function isPattern(value: unknown): boolean {
  const compiles = (flags: string): boolean => {
    try {
      return typeof value === 'string' && Boolean(new RegExp(value, flags));
    } catch {
      return false;
    }
  };
  return compiles('u') || compiles('');
}

function leadsToSchema(ref: string, root: unknown): boolean {
  const [start, ...steps] = decode(ref).split('/');
  const target = steps
    .map((step) => step.replaceAll('~1', '/').replaceAll('~0', '~'))
    .reduce((node, step) => (node as Fields | undefined)?.[step], root);
  return start === '#' && isRecord(target);
}
