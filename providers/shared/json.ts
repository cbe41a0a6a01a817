import { merge } from 'toolpack-runtime/plugin';

const COMMA = Buffer.from(',');

/** A value as JSON bytes. APIs refuse half a surrogate pair, so one becomes U+FFFD. */
export function toJson(value: unknown): Buffer {
  const json = JSON.stringify(value);
  if (!json.includes('\\ud')) return Buffer.from(json);
  return Buffer.from(json.replace(/\\\\|\\ud[89a-f]../g, (escaped) => (escaped === '\\\\' ? escaped : '\ufffd')));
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

/** A request body in pieces: `fields` with the user's `extra` ones, and `arrays` whose contents are JSON already. */
export function requestBody(
  fields: object,
  extra: object | undefined,
  arrays: Readonly<Record<string, readonly Buffer[] | undefined>>,
): Buffer[] {
  const head = toJson(merge(fields, extra));
  let pieces: Buffer[] = [head.subarray(0, -1)];
  for (const [name, contents] of Object.entries(arrays)) {
    if (!contents) continue;
    const comma = head.length > 2 || pieces.length > 1 ? ',' : '';
    pieces = pieces.concat(Buffer.from(`${comma}"${name}":[`), contents, Buffer.from(']'));
  }
  pieces.push(Buffer.from('}'));
  return pieces;
}
