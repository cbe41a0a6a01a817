/** What `git format-patch` ends with. */
const MAIL_SIGNATURE = /\n-- \r?\n\d+\.\d+.*\s*$/;
const FENCED = /^(`{3,}|~{3,})\w*[ \t]*\r?\n(.*?)^\1[ \t]*\r?$/gms;
const HUNK_HEADER = /^@@+(?: *-(\d+)(?:,(\d+))? *\+(\d+)(?:,(\d+))?)?/;

export interface TidyPatch {
  readonly text: string;
  /** For each hunk without line numbers, the text after its `@@`, which names a line that it follows. */
  readonly anchors: readonly (string | undefined)[];
}

/**
 * A patch as a model writes it, in the form that a strict parser takes. Models miscount lines, so each hunk's header is
 * made again from its body. They also put the patch in a fence or an envelope, and drop the space of an empty line.
 */
export function tidyPatch(source: string): TidyPatch {
  // A file's byte order mark is kept apart from its text, but git shows it as part of line 1.
  const bare = source.replace(/^([ +-]?)\ufeff/gm, '$1').replace(MAIL_SIGNATURE, '\n');
  const fenced = [...bare.matchAll(FENCED)].map(([, , inside]) => inside).join('');
  if (fenced && /^@@/m.test(bare.replace(FENCED, '')))
    throw new Error('The patch is malformed. Only some of its hunks are in a code fence.');
  if (/^\*\*\* (Delete File|Move to):/m.test(bare))
    throw new Error('The patch deletes or moves a file, which this tool does not do.');
  const lines = (fenced || bare)
    .replace(/^\*\*\* (Begin Patch|End Patch|End of File)\r?$\n?/gm, '')
    .replace(/^\*\*\* Update File: (.*)$/gm, '--- $1\n+++ $1')
    .replace(/^\*\*\* Add File: (.*)$/gm, '--- /dev/null\n+++ $1\n@@ -0,0 +1 @@')
    .split('\n');
  const startsFile = (at: number): boolean =>
    /^(diff |Index: )/.test(lines[at] ?? '') ||
    (/^--- /.test(lines[at] ?? '') && /^\+\+\+ /.test(lines[at + 1] ?? '') && HUNK_HEADER.test(lines[at + 2] ?? ''));

  const tidy: string[] = [];
  const anchors: (string | undefined)[] = [];
  for (let at = 0; at < lines.length; ) {
    const header = HUNK_HEADER.exec(lines[at] ?? '');
    const start = ++at;
    if (!header) {
      tidy.push(lines[start - 1] ?? '');
      continue;
    }
    while (at < lines.length && !HUNK_HEADER.test(lines[at] ?? '')) at++;
    // Changed lines can look like the next file's header. Where the counts are right, they settle it.
    const next = lines.slice(start, at).findIndex((_line, index) => startsFile(start + index));
    if (next >= 0 && !isCountedRight(header, lines.slice(start, at))) at = start + next;
    anchors.push(header[1] === undefined ? header.input.replace(/^@@+( *\.{3})?|@@/g, '').trim() : undefined);
    if (at === lines.length && isCutOff(header, lines.slice(start)))
      throw new Error('The patch is malformed. It seems to be cut off before the lines that its last hunk adds.');
    tidy.push(recounted(header, lines.slice(start, at)));
  }
  return { text: `${tidy.join('\n')}\n`, anchors };
}

const countOf = (marks: RegExp, lines: readonly string[]): number => lines.filter((line) => marks.test(line)).length;

function isCountedRight([, , oldLength = '1', , newLength = '1']: RegExpExecArray, lines: readonly string[]): boolean {
  return countOf(/^[ -]/, lines) === Number(oldLength) && countOf(/^[ +]/, lines) === Number(newLength);
}

/** The old lines are all there, the new ones are not, and it stops where they would begin. */
function isCutOff([, , oldLength, , newLength]: RegExpExecArray, lines: readonly string[]): boolean {
  const endsInRemoval = lines.findLast((line) => line.trim() !== '')?.startsWith('-') ?? false;
  return endsInRemoval && countOf(/^[ -]/, lines) === Number(oldLength) && countOf(/^[ +]/, lines) < Number(newLength);
}

function recounted(
  [, oldStart = '1', statedLength, newStart = '1']: RegExpExecArray,
  given: readonly string[],
): string {
  const isEmpty = (line: string): boolean => line === '' || line === '\r';
  const body = given
    .slice(0, given.findLastIndex((line) => !isEmpty(line)) + 1)
    .map((line) => (isEmpty(line) ? ` ${line}` : line));
  const stray = body.find((line) => !/^[ +\\-]/.test(line));
  if (stray) throw new Error(`The patch is malformed. This line starts with neither a space, + nor -:\n${stray}`);
  const oldLength = countOf(/^[ -]/, body);
  // Without old lines, only the header says where the new ones go, so it has to be right.
  if (oldLength === 0 && statedLength !== '0')
    throw new Error('The patch is malformed. A hunk that only adds needs a line of context.');
  return [`@@ -${oldStart},${oldLength} +${newStart},${countOf(/^[ +]/, body)} @@`, ...body].join('\n');
}
