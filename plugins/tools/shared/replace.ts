import { distance } from 'fastest-levenshtein';
import { cutText } from 'toolpack-runtime/plugin';

export interface Replacement {
  readonly search: string;
  readonly replace: string;
  /** Without it, the search text must occur exactly once. */
  readonly all?: boolean;
  /** How to ask for that, for the error when it was needed. */
  readonly howToReplaceAll?: string;
}

/** Replaces literal text. Line breaks match in any style, and new ones take the style of their surroundings. */
export function replaceText(text: string, replacement: Replacement): { text: string; count: number } {
  if (replacement.search === '') throw new Error('The text to replace is empty.');
  if (!replacement.search.isWellFormed()) throw new Error('The text to replace holds half of a character.');
  const isLiteral = !/[\r\n]/.test(text) || isAboutLineEndings(text, replacement);
  const unify = (value: string): string => (isLiteral ? value : value.replaceAll('\r\n', '\n'));
  const usesCarriageReturns = !isLiteral && !text.includes('\n');
  const unified = usesCarriageReturns ? text.replaceAll('\r', '\n') : unify(text);
  const search = unify(replacement.search);
  const replace = unify(replacement.replace);

  const starts = findAll(unified, search, replacement.all ? search.length : 1);
  if (starts.length === 0) throw new Error(`The text to replace was not found. ${nearestMatch(unified, search)}`);
  if (starts.length > 1 && !replacement.all) throw new Error(ambiguity(unified, starts, replacement.howToReplaceAll));

  // What both texts share is context, and keeps its own bytes even where line endings are mixed.
  const { head, tail } = sharedEnds(search, replace);
  const inserted = replace.slice(head, replace.length - tail);
  const offsetOf = isLiteral ? (offset: number): number => offset : originalOffsets(text);
  const endingAt = lineEndings(text);
  const pieces: string[] = [];
  let done = 0;
  for (const start of starts) {
    const from = offsetOf(start + head);
    const to = offsetOf(start + search.length - tail);
    pieces.push(
      text.slice(done, from),
      isLiteral ? inserted : withEndings(inserted, text.slice(from, to), endingAt(to)),
    );
    done = to;
  }
  return { text: pieces.join('') + text.slice(done), count: starts.length };
}

function isAboutLineEndings(text: string, { search, replace }: Replacement): boolean {
  const differOnlyThere = search.replaceAll('\r', '') === replace.replaceAll('\r', '');
  const converts = differOnlyThere && search.includes('\r') === text.includes('\r');
  return text.includes(search) && (converts || /\r(?!\n)/.test(search));
}

function findAll(text: string, search: string, step: number): number[] {
  const starts: number[] = [];
  for (let at = text.indexOf(search); at >= 0; at = text.indexOf(search, at + step)) starts.push(at);
  return starts;
}

function sharedEnds(a: string, b: string): { head: number; tail: number } {
  const most = Math.min(a.length, b.length);
  let [head, tail] = [0, 0];
  while (head < most && a[head] === b[head]) head++;
  while (head + tail < most && a.at(-1 - tail) === b.at(-1 - tail)) tail++;
  return { head, tail };
}

/** Maps rising offsets in the text with each CRLF made LF to offsets in `text` itself. */
function originalOffsets(text: string): (offset: number) => number {
  let shift = 0;
  let next = text.indexOf('\r\n');
  return (offset) => {
    for (; next >= 0 && next < offset + shift; next = text.indexOf('\r\n', next + 2)) shift++;
    return offset + shift;
  };
}

/** Maps rising offsets to the ending of their line. A last line without one takes that of the line before. */
function lineEndings(text: string): (offset: number) => string {
  const last = text.lastIndexOf('\n');
  let next = -1;
  return (offset) => {
    if (last < 0) return '\r';
    if (next < offset) next = offset > last ? last : text.indexOf('\n', offset);
    return text[next - 1] === '\r' ? '\r\n' : '\n';
  };
}

/** Gives the line breaks of `inserted` the endings that they replace, and any further ones the `usual` ending. */
function withEndings(inserted: string, replaced: string, usual: string): string {
  const endings = replaced.match(/\r?\n/g) ?? [];
  let index = 0;
  return inserted.replaceAll('\n', () => endings[index++] ?? usual);
}

function ambiguity(text: string, starts: readonly number[], howToReplaceAll = 'ask to replace all'): string {
  const lines = starts.slice(0, 10).map((start) => findAll(text.slice(0, start), '\n', 1).length + 1);
  return (
    `The text to replace occurs ${starts.length} times, at lines ${lines.join(', ')}${starts.length > 10 ? ', ...' : ''}. ` +
    `Include more of the text around it, or ${howToReplaceAll}.`
  );
}

const MOST_COMPARED_LINES = 50_000;

/** Quotes the passage that is most like `search`, which usually differs in white space or by a word. */
function nearestMatch(text: string, search: string): string {
  const essence = (line: string): string => line.trim().slice(0, 200);
  const wanted = search.split('\n').map(essence);
  const anchor = wanted.reduce((longest, line) => (line.length > longest.length ? line : longest));
  const lines = text.split('\n', MOST_COMPARED_LINES);
  let [best, least] = [-1, anchor.length / 2];
  for (const [index, line] of lines.entries()) {
    const edits = line.includes(anchor) ? 0 : distance(essence(line), anchor);
    if (edits < least) [best, least] = [index, edits];
  }
  if (best < 0) return 'Read the file again and copy the text exactly.';
  const first = Math.max(0, best - wanted.indexOf(anchor));
  const passage = cutText(lines.slice(first, first + wanted.length).join('\n'), 2000).toWellFormed();
  return `The closest text starts at line ${first + 1}. Copy it exactly, with its white space:\n${passage}`;
}
