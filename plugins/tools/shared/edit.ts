import { cutText, messageOf, type ToolContext } from 'toolpack-runtime/plugin';
import { type Change, changeFiles, textChange } from './changes.js';
import { locateToWrite, type Place } from './places.js';
import { type Replacement, replaceText } from './replace.js';

/** The change that makes `replacements` in order. Once it is made, `count` says how many places changed. */
export function edit(
  place: Place,
  replacements: readonly Replacement[],
  encoding?: string,
): Change & { count(): number; changedLines(): Promise<string> } {
  let [total, before, after] = [0, '', ''];
  const apply = (text: string, replacement: Replacement, index: number): string => {
    try {
      const result = replaceText(text, replacement);
      total += result.count;
      return result.text;
    } catch (error) {
      const which = replacements.length > 1 ? `Edit ${index + 1} of ${replacements.length} failed. ` : '';
      const stray = text.isWellFormed()
        ? ''
        : '\nThe file is not valid UTF-8. To match accented text, pass its encoding.';
      throw new Error(`${place.name} is unchanged. ${which}${messageOf(error)}${stray}`);
    }
  };
  const applyAll = (text: string): string => {
    [before, after] = [text, replacements.reduce(apply, text)];
    return after;
  };
  return {
    ...textChange(place, applyAll, encoding),
    count: () => total,
    changedLines: () => changedLines(before, after),
  };
}

const MOST_SHOWN_LINES = 40;
const LONGEST_SHOWN_LINE = 200;

/** The new lines with their numbers, and two on either side. */
async function changedLines(before: string, after: string): Promise<string> {
  const { structuredPatch } = await import('diff');
  const patch = structuredPatch('', '', before, after, '', '', { context: 2, timeout: 200 });
  const lines = patch?.hunks.flatMap(({ newStart, lines }, index) => [
    ...(index > 0 ? ['...'] : []),
    ...lines
      .filter((line) => /^[ +]/.test(line))
      .map((line, at) => `${newStart + at}\t${cutText(line.slice(1).trimEnd(), LONGEST_SHOWN_LINE)}`),
  ]);
  if (!lines) return '[Too many lines changed to show them.]';
  const more =
    lines.length > MOST_SHOWN_LINES ? [`[${lines.length - MOST_SHOWN_LINES} more lines are not shown.]`] : [];
  return (
    [...lines.slice(0, MOST_SHOWN_LINES), ...more].join('\n') ||
    (after === '' ? '[The file is empty.]' : '[As before.]')
  );
}

/** Returns how many places changed. */
export async function editFile(
  { workspace, signal }: ToolContext,
  path: string,
  replacements: readonly Replacement[],
  encoding?: string,
): Promise<number> {
  const change = edit(await locateToWrite(workspace, path), replacements, encoding);
  await changeFiles([change], signal);
  return change.count();
}
