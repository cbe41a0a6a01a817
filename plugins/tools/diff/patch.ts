import { stat } from 'node:fs/promises';
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { StructuredPatch, StructuredPatchHunk } from 'diff';
import { messageOf } from 'toolpack-runtime/plugin';
import { unifiedDiff } from '../shared/compare.js';
import { ifMissing, type Place } from '../shared/places.js';
import { tidyPatch } from './tidy-patch.js';

export async function createPatch(name: string, before: string, after: string, context: number): Promise<string> {
  return before === after ? 'The texts are the same.' : unifiedDiff([name, name], before, after, context);
}

export interface Patch {
  readonly hunks: number;
  readonly createsFile: boolean;
  applyTo(text: string): Promise<string>;
}

export async function readPatch(source: string, { real, name }: Place): Promise<Patch> {
  const { applyPatch, parsePatch } = await import('diff');
  const { text: tidy, anchors } = tidyPatch(source);
  const patch = theOnlyPatch(tidy, parsePatch);
  const { hunks } = patch;
  if (patch.newFileName === '/dev/null') throw new Error(`This patch deletes ${name}. Delete the file instead.`);
  const isPresent = (await stat(real).catch(ifMissing)) !== undefined;
  if (isPresent && patch.oldFileName === '/dev/null')
    throw new Error(`This patch creates ${name}, which already exists.`);

  const bare = (line: string | undefined): string | undefined => line?.replace(/\r$/, '');
  const attempt = (text: string, some: StructuredPatchHunk[], onCompare?: (line: number) => void): string | false => {
    const compareLine = (at: number, line: string, _sign: string, wanted: string): boolean => {
      onCompare?.(at);
      return bare(line) === bare(wanted);
    };
    return (
      !some.some((hunk) => insertsPastEnd(hunk, text)) && applyPatch(text, { ...patch, hunks: some }, { compareLine })
    );
  };
  const fitted = (hunk: StructuredPatchHunk, text: string): StructuredPatchHunk => {
    // The last line that is compared is the last of the place where the hunk lands.
    let end = hunk.oldStart - 1;
    attempt(text, [hunk], (line) => {
      end = line;
    });
    return withEndingsOf(text.split('\n'), hunk, end - hunk.oldLines);
  };
  return {
    hunks: hunks.length,
    createsFile: !isPresent && hunks.every((hunk) => hunk.oldLines === 0 && !insertsPastEnd(hunk, '')),
    async applyTo(text) {
      const placed = await inTurns(hunks, (hunk, index) =>
        place(hunk, anchors[index], text, `${name} is unchanged. Hunk ${index + 1}`),
      );
      // The library adapts a patch to a file's line endings only where they are all alike.
      const isMixed = text.includes('\r\n') && /(?<!\r)\n/.test(text) && !source.includes('\r');
      const result = attempt(text, isMixed ? await inTurns(placed, (hunk) => fitted(hunk, text)) : placed);
      if (result !== false) return result;
      const misfit = (await inTurns(hunks, (hunk) => attempt(text, [hunk]) !== false)).indexOf(false);
      const cause =
        misfit < 0
          ? 'The hunks overlap or are out of order'
          : `Hunk ${misfit + 1} of ${hunks.length} does not match the file`;
      throw new Error(`${name} is unchanged. ${cause}. Read the file again, and copy its lines exactly.`);
    },
  };
}

/** Each step reads the whole file, so other runs get a turn between them. */
async function inTurns<Item, Result>(
  items: readonly Item[],
  step: (item: Item, index: number) => Result,
): Promise<Result[]> {
  const results: Result[] = [];
  for (const [index, item] of items.entries()) {
    results.push(step(item, index));
    await nextTurn();
  }
  return results;
}

/** A hunk without line numbers goes to the first place after its anchor, or without one to the only place where it fits. */
function place(
  hunk: StructuredPatchHunk,
  anchor: string | undefined,
  text: string,
  subject: string,
): StructuredPatchHunk {
  if (anchor === undefined) return hunk;
  const old = hunk.lines.filter((line) => /^[ -]/.test(line)).map((line) => line.slice(1));
  const [wanted = '', whole = ''] = [old.join('\n'), text].map((part) => `\n${part}\n`.replaceAll('\r', ''));
  const from = whole.indexOf(anchor);
  const at = from < 0 ? -1 : whole.indexOf(wanted, whole.lastIndexOf('\n', from));
  if (anchor && at < 0) throw new Error(`${subject} does not match anything after "${anchor}". Read the file again.`);
  if (!anchor && at !== whole.lastIndexOf(wanted))
    throw new Error(`${subject} fits in several places. Add context, or line numbers as in "@@ -1,3 +1,4 @@".`);
  return at < 0 ? hunk : { ...hunk, oldStart: whole.slice(0, at).split('\n').length };
}

/** With no context to match, the library would pad the file with empty lines up to the hunk. */
function insertsPastEnd({ oldStart, oldLines }: StructuredPatchHunk, text: string): boolean {
  if (oldLines > 0) return false;
  return oldStart - 1 > (text === '' ? 0 : text.replace(/\n$/, '').split('\n').length);
}

/** Ends each added line like the one that it replaces or follows. `before` lines of the file precede the hunk. */
function withEndingsOf(file: readonly string[], hunk: StructuredPatchHunk, before: number): StructuredPatchHunk {
  let passed = before;
  const lines = hunk.lines.map((line, index) => {
    if (!/^[+\\]/.test(line)) passed++;
    const needsEnding = line.startsWith('+') && !hunk.lines[index + 1]?.startsWith('\\');
    return needsEnding && file[Math.max(0, passed - 1)]?.endsWith('\r') ? `${line}\r` : line;
  });
  return { ...hunk, lines };
}

function theOnlyPatch(text: string, parse: (source: string) => StructuredPatch[]): StructuredPatch {
  let patches: StructuredPatch[];
  try {
    patches = parse(text).filter(({ hunks }) => hunks.length > 0);
  } catch (error) {
    throw new Error(`The patch is malformed: ${messageOf(error)}.`);
  }
  const [patch] = patches;
  if (!patch) throw new Error('The patch has no hunk. Each starts with a line such as "@@ -1,3 +1,4 @@".');
  if (patches.length > 1) throw new Error(`The patch covers ${patches.length} files. Send one file's part at a time.`);
  return patch;
}
