import { InvalidRequestError, type Session } from 'toolpack-runtime/plugin';

type Context = Session['context'];

/** More than any data has, and where a circle ends. */
const DEEPEST = 64;

/** A date counts, as its text. Any other object of a class may hold what must not be stored, such as a password. */
function isData(value: unknown, holders: readonly object[] = []): boolean {
  if (typeof value !== 'object' || value === null) return !['function', 'bigint', 'symbol'].includes(typeof value);
  if (Object.prototype.toString.call(value) === '[object Date]') return true;
  const isPlain = Array.isArray(value) || !Object.getPrototypeOf(Object.getPrototypeOf(value) ?? Object.prototype);
  if (!isPlain || holders.includes(value) || holders.length > DEEPEST) return false;
  const within = [...holders, value];
  return Object.values(value).every((item) => isData(item, within));
}

/** Parts a context into a copy of the fields that are plain JSON, and the others as they are. */
export function splitContext(context: Context = {}): { stored: Context; live: Context } {
  const fields = Object.entries(context);
  const live = Object.fromEntries(fields.filter(([, value]) => !isData(value)));
  const data = Object.fromEntries(fields.filter(([name]) => !Object.hasOwn(live, name)));
  return { stored: JSON.parse(JSON.stringify(data)), live };
}

/** For a context that has to go to another process. */
export function assertStorable(live: Context, destination: string): void {
  const [name] = Object.keys(live);
  if (name !== undefined) {
    throw new InvalidRequestError(
      `"context.${name}" is not plain JSON, so it cannot go to ${destination}. Pass an id, and look the object up in the tool.`,
    );
  }
}
