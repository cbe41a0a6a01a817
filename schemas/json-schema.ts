import type { StandardSchemaV1 } from '@standard-schema/spec';

/** A JSON Schema, draft-07 or 2020-12. */
export type JsonSchema = { readonly [keyword: string]: unknown };

/** A JSON Schema, or the schema of a library that implements Standard Schema, such as Zod, Valibot or ArkType. */
export type AnySchema = JsonSchema | StandardSchemaV1;

/** Either kind of schema, as the runtime works with it. */
export interface CheckedSchema {
  readonly jsonSchema: JsonSchema;
  /** A library's check, in place of `jsonSchema`. It resolves to the parsed value, or rejects with the problems. */
  readonly parse?: (value: unknown) => Promise<unknown>;
}

/** What either kind of schema makes of a value that fits it. */
export type Parsed<Schema> = Schema extends StandardSchemaV1 ? StandardSchemaV1.InferOutput<Schema> : Infer<Schema>;

/** The value that a schema accepts, once its defaults are filled in. */
export type Infer<Schema> = ValueOf<Schema, true>;

/** The value that a schema accepts, as a person writes it. */
export type InferInput<Schema> = ValueOf<Schema, false>;

// biome-ignore format: one case a line
type ValueOf<S, Filled> =
  S extends { readonly typescript: (value: never) => infer Value } ? Value
  : S extends { readonly enum: readonly (infer Value)[] } ? Value
  : S extends { readonly const: infer Value } ? Value
  : S extends { readonly anyOf: readonly (infer Choice)[] } ? ValueOf<Choice, Filled>
  : S extends { readonly type: 'string' } ? string
  : S extends { readonly type: 'number' | 'integer' } ? number
  : S extends { readonly type: 'boolean' } ? boolean
  : S extends { readonly type: 'null' } ? null
  : S extends { readonly type: 'array'; readonly items: infer Item } ? ValueOf<Item, Filled>[]
  : S extends { readonly properties: infer Fields } ? ObjectOf<Fields, PresentKeys<S, Fields, Filled>, Filled>
  : S extends { readonly additionalProperties: infer Item extends object } ? Record<string, ValueOf<Item, Filled>>
  : S extends { readonly type: 'object' } ? Record<string, unknown>
  : unknown;

type PresentKeys<S, Fields, Filled> =
  | (S extends { readonly required: readonly (infer Key)[] } ? Key : never)
  | (Filled extends true
      ? { [K in keyof Fields]: Fields[K] extends { default: unknown } ? K : never }[keyof Fields]
      : never);

type ObjectOf<Fields, Present, Filled> = Flat<
  { -readonly [K in keyof Fields as K extends Present ? K : never]: ValueOf<Fields[K], Filled> } & {
    -readonly [K in keyof Fields as K extends Present ? never : K]?: ValueOf<Fields[K], Filled>;
  }
>;

type Flat<T> = { [K in keyof T]: T[K] };
type Nothing = Record<never, never>;
type Fields = Record<string, JsonSchema>;

/** Builds a schema of one type. Further keywords, such as `default` or `minimum`, go in the second argument. */
type Builder<Type extends string> = <const More extends JsonSchema = Nothing>(
  description: string,
  more?: More,
) => { type: Type } & NoInfer<More>;

function described<Schema>(base: JsonSchema, description: string, more?: JsonSchema): Schema {
  return { ...base, ...(description && { description }), ...more } as Schema;
}

/**
 * The schema of a string.
 * @example text('A city', { minLength: 1 })
 */
export const text: Builder<'string'> = (description, more) => described({ type: 'string' }, description, more);
/**
 * The schema of a whole number.
 * @example integer('How many', { minimum: 1, default: 10 })
 */
export const integer: Builder<'integer'> = (description, more) => described({ type: 'integer' }, description, more);
/**
 * The schema of a number.
 * @example number('In US dollars', { minimum: 0 })
 */
export const number: Builder<'number'> = (description, more) => described({ type: 'number' }, description, more);
/**
 * The schema of a boolean.
 * @example flag('Include hidden files', { default: false })
 */
export const flag: Builder<'boolean'> = (description, more) => described({ type: 'boolean' }, description, more);

/**
 * The schema of one of these strings.
 * @example choice('The order', ['newest', 'oldest'])
 */
export function choice<const Value extends string, const More extends JsonSchema = Nothing>(
  description: string,
  values: readonly Value[],
  more?: More,
): { enum: Value[] } & NoInfer<More> {
  return described({ type: 'string', enum: values }, description, more);
}

/**
 * The schema of an array.
 * @example list('Files to read', text(''), { maxItems: 50 })
 */
export function list<const Item extends JsonSchema, const More extends JsonSchema = Nothing>(
  description: string,
  items: Item,
  more?: More,
): { type: 'array'; items: Item } & NoInfer<More> {
  return described({ type: 'array', items }, description, more);
}

/**
 * An object with any keys, whose values all fit `values`.
 * @example record('Headers by name', text(''))
 */
export function record<const Item extends JsonSchema, const More extends JsonSchema = Nothing>(
  description: string,
  values: Item,
  more?: More,
): { type: 'object'; additionalProperties: Item } & NoInfer<More> {
  return described({ type: 'object', additionalProperties: values }, description, more);
}

/**
 * An object with these fields and no others, so that a misspelt field is an error.
 * @example object({ path: text('Required') }, { lines: integer('Optional') })
 */
export function object<const Required extends Fields, const Optional extends Fields = Nothing>(
  required: Required,
  optional?: Optional,
): { type: 'object'; properties: NoInfer<Required & Optional>; required: NoInfer<keyof Required>[] } {
  const names = Object.keys(required);
  const base = { type: 'object', properties: { ...required, ...optional }, additionalProperties: false };
  return described(base, '', names.length > 0 ? { required: names } : {});
}

/**
 * An object whose fields are all optional.
 * @example options({ verbose: flag('Log every call') })
 */
export function options<const Optional extends Fields>(fields: Optional): { type: 'object'; properties: Optional } {
  return described(object({}, fields), '');
}

/**
 * A value that fits any of these schemas.
 * @example either(text('One tag'), list('Several', text('')))
 */
export function either<const Choices extends readonly JsonSchema[]>(...choices: Choices): { anyOf: Choices } {
  return { anyOf: choices };
}

/**
 * A value that JSON Schema cannot describe, such as a function. `typescript` exists only in the type.
 * @example typed<() => Date>('A clock')
 */
export function typed<Value>(description: string, more?: JsonSchema): { typescript: (value: never) => Value } {
  return described({}, description, more);
}

export const strings: { type: 'array'; items: { type: 'string' } } = { type: 'array', items: { type: 'string' } };

/**
 * Timers overflow beyond 2^31 - 1 ms and then fire at once.
 * @example integer('The time limit', { maximum: MAX_TIMER_MS })
 */
export const MAX_TIMER_MS = 2_147_483_647;
