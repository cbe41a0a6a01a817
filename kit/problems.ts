import type { ErrorObject } from 'ajv';
import type { JsonSchema } from '../schemas/json-schema.js';
import { didYouMean } from './suggest.js';
import { isRecord } from './values.js';

/** One way in which a value misses its schema. */
export interface Problem {
  /** The keys that lead to the faulty field. */
  readonly path: readonly string[];
  readonly message: string;
}

const MOST_PROBLEMS = 10;

export function describeProblems(problems: readonly Problem[]): string {
  return problems.map((problem) => problem.message).join(' ');
}

/** Ajv's errors as sentences that a person or a model can act on. */
export function explain(errors: readonly ErrorObject[], value: unknown, schema: JsonSchema): Problem[] {
  // Of the choices of an `anyOf`, those of another type than the value say nothing about what is wrong with it.
  const inChoice = (error: ErrorObject): boolean => /\/(anyOf|oneOf)\/\d+\/(type|const)$/.test(error.schemaPath);
  const isSummary = (error: ErrorObject): boolean => ['anyOf', 'oneOf', 'if'].includes(error.keyword);
  const considered = errors.slice(0, MOST_PROBLEMS * 10);
  const specific = considered.filter((error) => !inChoice(error) && !isSummary(error));
  const unexplained = considered.filter(
    (error) => isSummary(error) && !specific.some((other) => other.instancePath.startsWith(error.instancePath)),
  );
  const problems = [...specific, ...unexplained].map((error) => describe(error, value, schema));
  return [...new Map(problems.map((problem) => [problem.message, problem])).values()].slice(0, MOST_PROBLEMS);
}

function describe(error: ErrorObject, root: unknown, schema: JsonSchema): Problem {
  const path = keysOf(error.instancePath);
  const value = valueAt(root, path);
  const rule = valueAt(schema, keysOf(error.schemaPath).slice(0, -1));
  const about = (keys: string[], complaint: string): Problem => ({
    path: keys,
    message: `${nameOf(keys)} ${complaint}`,
  });

  switch (error.keyword) {
    case 'required':
      return about([...path, error.params.missingProperty], 'is required.');
    case 'additionalProperties': {
      const field: string = error.params.additionalProperty;
      const known = Object.keys(valueAt(rule, ['properties']) ?? {});
      const hint = didYouMean(field, known, { orList: known.length <= 12 });
      // YAML without a space after its colon makes a key part of a field's name.
      return about([...path, field.replace(/(?<=[:=]).+/s, '...')], `is not a known field.${hint}`);
    }
    case 'enum':
      return about(
        path,
        `cannot be ${show(value)}.${didYouMean(String(value), error.params.allowedValues.map(String), { orList: true })}`,
      );
    case 'const':
      return about(path, `must be ${show(error.params.allowedValue)}, not ${show(value)}.`);
    case 'type':
      return about(path, `${error.message}, not ${typeOf(value)}.`);
    case 'anyOf': {
      const types = (valueAt(rule, ['anyOf']) as JsonSchema[] | undefined)?.map((form) => form.type ?? form.const);
      return about(path, `must be ${types?.join(' or ') ?? 'another type'}, not ${typeOf(value)}.`);
    }
    default:
      return about(path, `${error.message}.`);
  }
}

const keysOf = (pointer: string): string[] =>
  pointer
    .split('/')
    .slice(1)
    .map((key) => key.replaceAll('~1', '/').replaceAll('~0', '~'));

const valueAt = (root: unknown, keys: readonly string[]): unknown =>
  keys.reduce((value, key) => (value as Record<string, unknown> | undefined)?.[key], root);

function nameOf(keys: readonly string[]): string {
  const field = keys.map((key) => (/^\d+$/.test(key) ? `[${key}]` : `.${key}`)).join('');
  return field ? `"${field.replace(/^\./, '')}"` : 'The value';
}

const show = (value: unknown): string => (JSON.stringify(value) ?? 'undefined').slice(0, 80);

function typeOf(value: unknown): string {
  if (value === null || value === undefined) return String(value);
  if (Array.isArray(value)) return 'an array';
  return isRecord(value) ? 'an object' : `a ${typeof value}`;
}
