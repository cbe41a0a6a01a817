import { distance } from 'fastest-levenshtein';

const LONGEST_NAME = 200;

/**
 * A sentence to append to an error: the known name closest to `name`, or nothing when none is close.
 * With `orList`, it names them all in that case, which suits short lists.
 * @example throw new Error(`There is no table "${name}".${didYouMean(name, tables)}`);
 */
export function didYouMean(name: string, known: Iterable<string>, { orList = false } = {}): string {
  const names = [...known];
  let best: string | undefined;
  let limit = Math.max(2, Math.floor(name.length / 3));
  for (const candidate of name.length > LONGEST_NAME ? [] : names) {
    const edits = distance(name.toLowerCase(), candidate.toLowerCase());
    if (edits <= limit && candidate !== name) [best, limit] = [candidate, edits - 1];
  }
  if (best !== undefined) return ` Did you mean "${best}"?`;
  return orList && names.length > 0 ? ` Choose from ${quoted(names)}.` : '';
}

export function quoted(names: readonly string[]): string {
  return names.map((name) => `"${name}"`).join(', ');
}
