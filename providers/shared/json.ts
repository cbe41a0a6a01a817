import { merge } from 'toolpack-runtime/plugin';

const COMMA = Buffer.from(',');

/** A value as JSON bytes. APIs refuse half a surrogate pair, so one becomes U+FFFD. */
export function toJson(value: unknown): Buffer {
  const json = JSON.stringify(value);
  if (!json.includes('\\ud')) return Buffer.from(json);
  return Buffer.from(json.replace(/\\\\|\\ud[89a-f]../g, (escaped) => (escaped === '\\\\' ? escaped : '\ufffd')));
}

/** The value of JSON text, or else the text itself. */
export function parseOr(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

/** Items that are JSON already, with commas between them. */
export function separated(items: readonly Buffer[]): Buffer[] {
  const pieces: Buffer[] = [];
  for (const item of items) {
    if (pieces.length > 0) pieces.push(COMMA);
    pieces.push(item);
  }
  return pieces;
}

/**
 * A request body in pieces: `fields` with the user's `extra` ones, and `arrays` whose contents are JSON already.
 * No field is written twice, so `extra` has no say in those arrays.
 */
export function requestBody(
  fields: object,
  extra: object | undefined,
  arrays: Readonly<Record<string, readonly Buffer[] | undefined>>,
): Buffer[] {
  const head = toJson(extra ? { ...merge(fields, extra), ...blanked(arrays) } : fields);
  let pieces: Buffer[] = [head.subarray(0, -1)];
  for (const [name, contents] of Object.entries(arrays)) {
    if (!contents) continue;
    const comma = head.length > 2 || pieces.length > 1 ? ',' : '';
    pieces = pieces.concat(Buffer.from(`${comma}"${name}":[`), contents, Buffer.from(']'));
  }
  pieces.push(Buffer.from('}'));
  return pieces;
}

const blanked = (fields: object): object => Object.fromEntries(Object.keys(fields).map((name) => [name, undefined]));

/** The contents of one array, from those of two. Absent when both are. */
export function joined(first?: Buffer[], second?: Buffer[]): Buffer[] | undefined {
  return first && second ? [...first, COMMA, ...second] : (first ?? second);
}
