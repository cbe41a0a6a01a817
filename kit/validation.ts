import type { Options, ValidateFunction } from 'ajv';
import { TimeoutError } from '../schemas/errors.js';
import type { JsonSchema } from '../schemas/json-schema.js';
import { withinCpuTime } from './cpu-limit.js';
import { precompiled } from './precompiled.js';
import { describeProblems, explain, type Problem } from './problems.js';
import { isRecord, once, oncePer } from './values.js';

/** Returns the problems of a value, and none when it fits. */
export type Validate = (value: unknown) => Problem[];

const PATTERN_MS = 25;

// Optimising the generated code and checking the schema against its meta-schema cost far more than they save.
export const AJV_OPTIONS: Options = {
  allErrors: true,
  strict: false,
  logger: false,
  meta: false,
  validateSchema: false,
  validateFormats: false,
  code: { optimize: false },
};

// Not imported, so that the kit also loads in a browser and in Temporal's sandbox.
export const schemaKey = (schema: JsonSchema, fillDefaults: boolean): string =>
  process.getBuiltinModule('node:crypto').hash('sha256', JSON.stringify([schema, fillDefaults]), 'base64');

const compiler = (fillDefaults: boolean): ((schema: JsonSchema) => Promise<Validate>) =>
  oncePer(async (schema: JsonSchema): Promise<Validate> => {
    const own = precompiled[schemaKey(schema, fillDefaults)]?.();
    const check = own ?? (await compileWithAjv(schema, fillDefaults));
    const validate: Validate = (value) => (check(value) ? [] : explain(check.errors ?? [], value, schema));
    return !own && mayBacktrack(schema) ? limited(validate) : validate;
  });
const filling = /* @__PURE__ */ compiler(true);
const plain = /* @__PURE__ */ compiler(false);

/** Whether it has a pattern that repeats something, and so may take for ever on the wrong text. */
function mayBacktrack(schema: JsonSchema): boolean {
  return /"patternProperties":|"pattern":"(?:[^"\\]|\\.)*?[*+{]/.test(JSON.stringify(schema));
}

function limited(validate: Validate): Validate {
  return (value) => {
    try {
      return withinCpuTime(PATTERN_MS, () => validate(value));
    } catch (error) {
      if (!(error instanceof TimeoutError)) throw error;
      return [{ path: [], message: `A pattern of the schema took more than ${PATTERN_MS} ms on this value.` }];
    }
  };
}

/** Compiles each schema object once, so a schema must not change after its first use. */
export function compileSchema(schema: JsonSchema, { fillDefaults = false } = {}): Promise<Validate> {
  return fillDefaults ? filling(schema) : plain(schema);
}

/**
 * Says in plain sentences how a value misses a schema, or gives an empty string if it fits. Rejects if the schema
 * itself is broken. With `fillDefaults`, the schema's defaults are written into the value.
 * @example const problems = await problemsWith(object({ city: text('') }), JSON.parse(body));
 */
export async function problemsWith(schema: JsonSchema, value: unknown, { fillDefaults = false } = {}): Promise<string> {
  return describeProblems((await compileSchema(schema, { fillDefaults }))(value));
}

// Even a repeated `import()` can take a turn of the event loop, which would hold up a tool's first call.
const ajvDraft7 = once(async () => (await import('ajv')).default.Ajv);
const ajv2020 = once(async () => (await import('ajv/dist/2020.js')).default.Ajv2020);

async function compileWithAjv(schema: JsonSchema, useDefaults: boolean): Promise<ValidateFunction> {
  const modern = /20(19|20)-/.test(String(schema.$schema));
  const Ajv = await (modern ? ajv2020() : ajvDraft7());
  // An instance for each schema: a shared one refuses a repeated `$id`, and keeps every reloaded schema alive.
  const ajv = new Ajv({ ...AJV_OPTIONS, useDefaults, code: { ...AJV_OPTIONS.code, regExp: lenientRegExp } });
  return ajv.compile({ ...JSON.parse(JSON.stringify(schema), withoutUnreadableRules), $async: false });
}

/** Schemas written for other languages have escapes, such as `\:`, that JavaScript takes only without the `u` flag. */
function readPattern(pattern: string): RegExp | undefined {
  for (const flags of ['u', '']) {
    try {
      return new RegExp(pattern, flags);
    } catch {}
  }
  return undefined;
}

/** A pattern that cannot be read lets everything pass. Ajv uses `code` only for standalone validators. */
const lenientRegExp = /* @__PURE__ */ Object.assign((pattern: string): RegExp => readPattern(pattern) ?? /(?:)/, {
  code: 'lenientRegExp',
});

/** In `patternProperties` such a pattern matches every field, so its rule must not bind them. */
function withoutUnreadableRules(key: string, value: unknown): unknown {
  if (key !== 'patternProperties' || !isRecord(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([pattern, rule]) => [pattern, !readPattern(pattern) || rule]));
}
