import { messageOf, type ToolContext } from 'toolpack-runtime/plugin';
import { type Change, changeFiles, textChange } from './changes.js';
import { locate, type Place } from './places.js';
import { type Replacement, replaceText } from './replace.js';

/** The change that makes `replacements` in order. Once it is made, `count` says how many places changed. */
export function edit(
  place: Place,
  replacements: readonly Replacement[],
  encoding?: string,
): Change & { count(): number } {
  let total = 0;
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
  return { ...textChange(place, (text) => replacements.reduce(apply, text), encoding), count: () => total };
}

/** Returns how many places changed. */
export async function editFile(
  { workspace, signal }: ToolContext,
  path: string,
  replacements: readonly Replacement[],
  encoding?: string,
): Promise<number> {
  const change = edit(await locate(workspace, path), replacements, encoding);
  await changeFiles([change], signal);
  return change.count();
}
