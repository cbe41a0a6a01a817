import { setImmediate as nextTurn } from 'node:timers/promises';

/** About as much as takes two milliseconds to write. A value counts for more than its characters. */
const PIECE_CHARS = 500_000;
const VALUE_CHARS = 50;
/** What lies deeper is written in one piece, which is also how a circle is found. */
const MOST_DEPTH = 20;

export const isLarge = (value: unknown): boolean => weightOf(value, 0) > PIECE_CHARS;

/** The same as `stringify(value)`, but other work goes on meanwhile. */
export async function stringifyInPieces(value: unknown, stringify: (value: unknown) => string): Promise<string> {
  const pieces: string[] = [];
  const add = async (piece: string): Promise<void> => {
    pieces.push(piece);
    await nextTurn();
  };

  async function write(large: unknown, depth: number): Promise<void> {
    if (typeof large === 'string') return writeText(large);
    const isList = Array.isArray(large);
    const keys = isList ? undefined : Object.keys(large as object);
    let comma = '';
    let [group, weight]: [[key: string | number, item: unknown][], number] = [[], 0];
    const writeGroup = async (): Promise<void> => {
      const text = stringify(isList ? group.map(([, item]) => item) : Object.fromEntries(group)).slice(1, -1);
      [group, weight] = [[], 0];
      if (!text) return;
      await add(comma + text);
      comma = ',';
    };

    pieces.push(isList ? '[' : '{');
    for (const key of keys ?? (large as unknown[]).keys()) {
      const item: unknown = Reflect.get(large as object, key);
      const own = weightOf(item, depth + 1);
      if (own > PIECE_CHARS) {
        await writeGroup();
        pieces.push(comma, isList ? '' : `${JSON.stringify(key)}:`);
        await write(item, depth + 1);
        comma = ',';
      } else {
        group.push([key, item]);
        weight += own;
        if (weight > PIECE_CHARS) await writeGroup();
      }
    }
    await writeGroup();
    pieces.push(isList ? ']' : '}');
  }

  async function writeText(text: string): Promise<void> {
    pieces.push('"');
    for (let at = 0, end = 0; at < text.length; at = end) {
      // Half of a surrogate pair would be escaped.
      end = at + PIECE_CHARS + ((text.codePointAt(at + PIECE_CHARS - 1) ?? 0) > 0xffff ? 1 : 0);
      await add(JSON.stringify(text.slice(at, end)).slice(1, -1));
    }
    pieces.push('"');
  }

  await write(value, 0);
  const whole = pieces.join('');
  await nextTurn();
  return whole;
}

/** Counts only until it is more than a piece. */
function weightOf(value: unknown, depth: number): number {
  if (typeof value === 'string') return VALUE_CHARS + value.length;
  if (depth > MOST_DEPTH || typeof value !== 'object' || value === null || 'toJSON' in value) return VALUE_CHARS;
  let weight = VALUE_CHARS;
  for (const item of Array.isArray(value) ? value : Object.values(value)) {
    weight += weightOf(item, depth + 1);
    if (weight > PIECE_CHARS) break;
  }
  return weight;
}
