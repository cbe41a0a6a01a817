/**
 * True for any object that is not an array.
 * @example const message = isRecord(body) ? body.message : undefined;
 */
export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** True for an object literal or parsed JSON from any realm, and false for a class instance. */
export function isPlain(value: unknown): value is Record<string, unknown> {
  if (!isRecord(value)) return false;
  const prototype: unknown = Object.getPrototypeOf(value);
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}

/**
 * Copies arrays and plain objects. Functions and class instances are shared.
 * @example const draft = copy(call.arguments);
 */
export function copy<Value>(value: Value): Value {
  if (Array.isArray(value)) return value.map(copy) as Value;
  if (!isPlain(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, copy(item)])) as Value;
}

/**
 * Merges plain objects field by field. Anything else in `strong` replaces `weak`, except `undefined`.
 * @example const settings = merge(config, run.settings.modeConfig?.toolSearch);
 */
export function merge<Value>(weak: Value, strong: unknown): Value {
  if (strong === undefined) return weak;
  if (!isPlain(strong)) return copy(strong) as Value;
  const fields = new Map(isPlain(weak) ? Object.entries(weak) : []);
  for (const [key, value] of Object.entries(strong)) {
    if (value !== undefined) fields.set(key, merge(fields.get(key), value));
  }
  return Object.fromEntries(fields) as Value;
}

/**
 * Wraps `compute` so that it runs once for each object, without keeping that object alive.
 * @example const stateOf = oncePer((_run: Run) => ({ calls: 0 }));
 */
export function oncePer<Key extends object, Value>(compute: (key: Key) => Value): (key: Key) => Value {
  const known = new WeakMap<Key, Value>();
  return (key) => {
    const value = known.get(key);
    if (value !== undefined || known.has(key)) return value as Value;
    return known.set(key, compute(key)).get(key) as Value;
  };
}

/**
 * Wraps `compute` so that it runs on the first call only.
 * @example const parser = once(() => import('yaml'));
 */
export function once<Value>(compute: () => Value): () => Value {
  let known: { value: Value } | undefined;
  return () => {
    known ??= { value: compute() };
    return known.value;
  };
}

/**
 * Whether arrays and objects nest more than `depth` levels in a value.
 * @example if (isDeeperThan(100, JSON.parse(body))) throw new Error('It nests too deep.');
 */
export function isDeeperThan(depth: number, value: unknown): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return depth === 0 || Object.values(value).some((item) => isDeeperThan(depth - 1, item));
}

/** The same object with some fields changed. A spread would lose the methods of a class instance. */
export function withFields<Value extends object>(original: Value, fields: Partial<Value>): Value {
  return new Proxy(
    { ...original, ...fields },
    {
      get(changed, key) {
        const field: unknown = Reflect.get(Object.hasOwn(fields, key) ? changed : original, key);
        return typeof field === 'function' ? field.bind(original) : field;
      },
    },
  );
}
