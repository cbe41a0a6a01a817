import { isUtf8 } from 'node:buffer';
import { join } from 'node:path';
import { attempt, stateAt } from './files.js';
import { type Change, isFolder, partsOf, type State } from './format.js';
import type { Store } from './store.js';

const LARGEST_FILE = 512 * 1024;
const MOST_CHANGED_LINES = 2000;
const LONGEST_DIFF = 1024 * 1024;

/** The changes that still stand, as a unified diff. A sentence stands in for what has no lines, or too many. */
export async function unifiedDiff(root: string, store: Store, changes: readonly Change[]): Promise<string> {
  const { createTwoFilesPatch, FILE_HEADERS_ONLY } = await import('diff');

  function bytesOf(state?: State): Buffer | undefined {
    if (!state || isFolder(state)) return Buffer.alloc(0);
    const { kind, hash, target } = partsOf(state);
    return kind === 'link' ? Buffer.from(`A link to ${target}\n`) : attempt(() => store.read(hash));
  }

  function linesOf({ path, before, after }: Change): string {
    const [from, to] = [before ? `a/${path}` : '/dev/null', after ? `b/${path}` : '/dev/null'];
    const [old, now] = [bytesOf(before), bytesOf(after)];
    if (!old || !now) return `The copy of ${path} is lost\n`;
    if (old.equals(now)) return before && after ? '' : `${before ? 'Removed' : 'Added'} ${path}\n`;
    if ([old, now].some((bytes) => bytes.includes(0) || !isUtf8(bytes)))
      return `Binary files ${from} and ${to} differ\n`;
    // A text that is all new or all gone takes no comparing.
    const maxEditLength = old.length > 0 && now.length > 0 ? MOST_CHANGED_LINES : LARGEST_FILE;
    const settings = { context: 3, maxEditLength, headerOptions: FILE_HEADERS_ONLY };
    const patch =
      Math.max(old.length, now.length) <= LARGEST_FILE &&
      createTwoFilesPatch(from, to, String(old), String(now), undefined, undefined, settings);
    return patch || `Files ${from} and ${to} differ in too much to show\n`;
  }

  let text = '';
  for (const [index, change] of changes.toSorted((a, b) => (a.path < b.path ? -1 : 1)).entries()) {
    if (text.length > LONGEST_DIFF) return `${text}${changes.length - index} more paths have changed\n`;
    if (change.isMixed || attempt(() => stateAt(join(root, change.path))) !== change.after) continue;
    text += modeLine(change) + linesOf(change);
  }
  return text;
}

function modeLine({ path, before, after }: Change): string {
  if (!before || !after) return '';
  const [old, now] = [partsOf(before), partsOf(after)];
  const hasChanged = old.kind === now.kind && old.kind !== 'link' && old.mode !== now.mode;
  return hasChanged ? `The mode of ${path} went from ${old.mode} to ${now.mode}\n` : '';
}
