import { distance } from 'fastest-levenshtein';
import { listFolder } from './folders.js';

const MOST_SUGGESTED = 3;
const SEARCH_MS = 2000;

/** A sentence that names the paths under `root` which are most like `path`, or nothing if none is close. */
export async function suggestPaths(root: string, path: string): Promise<string> {
  const stepsOf = (text: string): string[] => text.toLowerCase().split(/[\\/]/).filter(Boolean).reverse();
  const stem = (name: string): string => name.replace(/(?<=.)\.[^.]*$/, '');
  // A place in a file is often written after its name, as in a.ts:12.
  const [name = '', ...folders] = stepsOf(path.replace(/(:\d+){1,2}$|#L\d+.*$/, ''));
  // So short a name says too little of what was meant.
  if (name.length < 3) return '';
  const closeness = (other: string): number => {
    const [otherName = '', ...otherFolders] = stepsOf(other);
    const differsAt = [...folders, undefined].findIndex((folder, at) => !folder || folder !== otherFolders[at]);
    if (otherName === name) return 2 + differsAt;
    const isClose = stem(otherName) === stem(name) || distance(otherName, name) <= Math.min(2, stem(name).length / 3);
    return isClose ? 1 + differsAt / 100 : 0;
  };
  const entries = await listFolder(root, Number.POSITIVE_INFINITY, AbortSignal.timeout(SEARCH_MS)).catch(() => []);
  const scored = entries.map((entry) => ({ ...entry, score: closeness(entry.path) }));
  const best = scored.reduce((most, { score }) => Math.max(most, score), 0);
  const near = scored.filter(({ score }) => score > 0 && score === best).sort((a, b) => a.level - b.level);
  const names = near.slice(0, MOST_SUGGESTED).map((entry) => `"${entry.path}"`);
  return names.length > 0 ? ` Did you mean ${names.join(' or ')}?` : '';
}
