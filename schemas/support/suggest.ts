import { distance } from 'fastest-levenshtein';

const LONGEST_NAME = 200;

/** A sentence to append to an error: the known name closest to `name`, or nothing when none is close. */
export function didYouMean(name: string, known: Iterable<string>): string {
  if (name.length > LONGEST_NAME) return '';
  let best: string | undefined;
  let limit = Math.max(2, Math.floor(name.length / 3));
  for (const candidate of known) {
    const edits = distance(name.toLowerCase(), candidate.toLowerCase());
    if (edits <= limit && candidate !== name) [best, limit] = [candidate, edits - 1];
  }
  return best === undefined ? '' : ` Did you mean "${best}"?`;
}

/** Like `didYouMean`, but lists the known names when none is close. For short lists. */
export function suggestOneOf(name: string, known: Iterable<string>): string {
  const names = [...known];
  return didYouMean(name, names) || (names.length > 0 ? ` Choose from ${quoted(names)}.` : '');
}

export function quoted(names: readonly string[]): string {
  return names.map((name) => `"${name}"`).join(', ');
}
