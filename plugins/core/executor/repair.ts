import { isDeeperThan, isRecord, type JsonSchema } from 'toolpack-runtime/plugin';

/** As deep as a model's own arguments may be. */
const MAX_DEPTH = 100;
/** Bounds the work on a schema whose choices refer to each other. */
const MOST_CHOICES = 64;
const NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?$/;
const WRAPPER = /^(arguments|args|input|parameters|params)$/;
/** What other agents' tools call the same fields, and so what models fall back on. Without case, dashes or underscores. */
const SYNONYMS = [
  /^(path|file|(file|dir|directory|folder)(path|name)?)$/,
  /^(search|old(string|str|text))$/,
  /^(replace|new(string|str|text))$/,
  /^(all|replaceall)$/,
  /^(command|cmd)$/,
  /^(cwd|workdir|working(dir|directory))$/,
];

/**
 * Rewrites the parts of `args` that miss their schema but can have only one meaning, such as "5" for a number or null
 * for a field that may be left out. Parts that fit stay as they are. The result may still be invalid.
 */
export function repairArguments(args: Readonly<Record<string, unknown>>, root: JsonSchema): unknown {
  function repair(value: unknown, schema: unknown, depth: number): unknown {
    if (depth > MAX_DEPTH) return value;
    const choices = choicesOf(schema, root);
    const readings = choices.some((choice) => fits(value, choice))
      ? [value]
      : otherReadings(value, choices).filter((reading) => choices.some((choice) => fits(reading, choice)));
    if (readings.length !== 1) return value;
    const [reading] = readings;
    const [only, ...rivals] = choices.filter((choice) => fits(reading, choice));
    if (!only || rivals.length > 0) return reading;
    if (Array.isArray(reading)) return reading.map((item) => repair(item, only.items, depth + 1));
    return isRecord(reading) ? repairFields(reading, only, depth) : reading;
  }

  function repairFields(given: Record<string, unknown>, schema: JsonSchema, depth: number): unknown {
    const properties = isRecord(schema.properties) ? schema.properties : {};
    const required: unknown[] = Array.isArray(schema.required) ? schema.required : [];
    const fields = Object.entries(given).flatMap(([key, value]) => {
      const name = nameMeant(key, given, properties);
      const field = Object.hasOwn(properties, name) ? properties[name] : schema.additionalProperties;
      const isBlank = (value === null || value === '') && !choicesOf(field, root).some((choice) => fits(value, choice));
      return isBlank && !required.includes(name) ? [] : [[name, repair(value, field, depth + 1)]];
    });
    return Object.fromEntries(fields);
  }

  const [key = '', ...others] = Object.keys(args);
  const isWrapped = WRAPPER.test(key) && others.length === 0 && !Object.hasOwn(root.properties ?? {}, key);
  return repair(isWrapped ? args[key] : args, root, 0);
}

/** The plain schemas that `schema` offers, with references followed. */
function choicesOf(schema: unknown, root: JsonSchema): JsonSchema[] {
  const [choices, waiting] = [[] as JsonSchema[], new Set([schema ?? true])];
  for (const next of waiting) {
    if (waiting.size > MOST_CHOICES || next === true) return [{}];
    if (!isRecord(next)) continue;
    const { $ref, anyOf, oneOf, allOf } = next;
    const parts = typeof $ref === 'string' ? [lookUp($ref, root)] : (anyOf ?? oneOf ?? allOf);
    if (next.type || !Array.isArray(parts)) choices.push(next);
    else for (const part of parts) waiting.add(part ?? true);
  }
  return choices;
}

function lookUp(ref: string, root: JsonSchema): unknown {
  const steps = ref.split('/').slice(1);
  return steps.reduce<unknown>((node, step) => (isRecord(node) ? node[step] : undefined), root);
}

/** By type and by listed value only. */
function fits(value: unknown, { type, enum: listed, nullable }: JsonSchema): boolean {
  if (value === null && nullable === true) return true;
  const own = value === null ? 'null' : Array.isArray(value) ? 'array' : typeof value;
  const isOfType = (name: unknown): boolean => name === own || (name === 'integer' && Number.isInteger(value));
  return (type === undefined || [type].flat().some(isOfType)) && (!Array.isArray(listed) || listed.includes(value));
}

function otherReadings(value: unknown, choices: readonly JsonSchema[]): unknown[] {
  if (value === null || value === '' || Array.isArray(value)) return [];
  if (typeof value !== 'string') return [[value]];
  const word = value.trim().toLowerCase();
  const listed = choices.flatMap((choice) => (Array.isArray(choice.enum) ? choice.enum : []));
  const spellings = listed.filter((item) => typeof item === 'string' && item.toLowerCase() === word);
  if (spellings.length > 0) return [...new Set(spellings)];
  if (/^[[{]/.test(word)) return parsed(value);
  // Text with a comma or a line break may be one item or several.
  const readings: unknown[] = /[,\n]/.test(value) ? [] : [[value]];
  if (word === 'true' || word === 'false') readings.push(word === 'true');
  // A long id would come back as another number.
  if (NUMBER.test(word) && word.replace(/\D/g, '').length <= 15) readings.push(Number(word));
  return readings;
}

function parsed(json: string): unknown[] {
  try {
    const value: unknown = JSON.parse(json);
    return isDeeperThan(MAX_DEPTH, value) ? [] : [value];
  } catch {
    return [];
  }
}

/** The one field that an unknown key spells differently, unless the call has that field too. */
function nameMeant(key: string, given: object, properties: object): string {
  if (Object.hasOwn(properties, key)) return key;
  const essence = (name: string): string | RegExp => {
    const bare = name.toLowerCase().replace(/[_-]/g, '');
    return SYNONYMS.find((group) => group.test(bare)) ?? bare;
  };
  const alike = (names: object): string[] => Object.keys(names).filter((name) => essence(name) === essence(key));
  const [meant, ...rivals] = alike(properties);
  return meant !== undefined && rivals.length === 0 && alike(given).length === 1 ? meant : key;
}
