import {
  chmodSync,
  lstatSync,
  mkdirSync,
  renameSync,
  rmdirSync,
  rmSync,
  symlinkSync,
  unlinkSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { isReachable, parentOf, stateAt } from './files.js';
import { type Change, isFolder, partsOf, type State } from './format.js';
import type { Store } from './store.js';

export interface Restored {
  readonly restored: string[];
  readonly kept: string[];
  /** Paths, each with its reason. */
  readonly failed: string[];
}

/** Always the same, so that one which a crash left behind is cleared by the next try. */
const DRAFT = '.toolpack-restoring';

/**
 * Takes each path from `after` to `before`, if it is still as `after` says. Nothing is removed or replaced that has no copy,
 * and a second try finishes one that was cut short.
 */
export function restore(root: string, store: Store, changes: readonly Change[]): Restored {
  const outcomes = new Map<string, 'restored' | 'kept'>();
  const failures = new Map<string, string>();

  function pass(order: readonly Change[], step: (change: Change, file: string) => boolean | undefined): void {
    for (const change of order) {
      const { path, isMixed } = change;
      try {
        const isRestored = !isMixed && step(change, join(root, path));
        if (isRestored !== undefined) outcomes.set(path, isRestored ? 'restored' : 'kept');
      } catch (error) {
        const { code, message } = error as NodeJS.ErrnoException;
        failures.set(path, `${path} (${code ?? message})`);
      }
    }
  }

  const outerFirst = changes.toSorted((a, b) => (a.path < b.path ? -1 : 1));
  pass(outerFirst.toReversed().filter(makesWay), ({ before, after }, file) => {
    const now = stateAt(file);
    // A folder that holds something else stays, which is worth a word only if a file was to take its place.
    if (now === after && !remove(file, isFolder(now))) return undefined;
    return before ? undefined : now === after || now === undefined;
  });
  pass(outerFirst, (change, file) => {
    if (!change.before || failures.has(change.path)) return undefined;
    const now = stateAt(file);
    if (now === change.before) return true;
    if (now !== (makesWay(change) ? undefined : change.after) || !isReachable(file)) return false;
    put(file, change.before, isFolder(now), store);
    return true;
  });

  const parents = new Set([...outcomes.keys()].map(parentOf));
  const paths = (outcome: string): string[] =>
    [...outcomes.keys()].filter((path) => outcomes.get(path) === outcome).sort();
  const files = new Set(changes.filter(({ before }) => before && !isFolder(before)).map(({ path }) => path));
  const restored = paths('restored').filter((path) => files.has(path) || !parents.has(path));
  return { restored, kept: paths('kept'), failed: [...failures.values()] };
}

/** Whether what is there has to go first. Anything else is replaced in one step. */
const makesWay = ({ before, after }: Change): boolean =>
  after !== undefined && (before === undefined || isFolder(before) !== isFolder(after));

function remove(file: string, isFolder: boolean): boolean {
  try {
    inOpenFolder(file, () => (isFolder ? rmdirSync(file) : unlinkSync(file)));
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOTEMPTY') return false;
    throw error;
  }
}

function put(file: string, state: State, hasFolder: boolean, store: Store): void {
  const { kind, mode, hash, target } = partsOf(state);
  const draft = join(dirname(file), DRAFT);
  inOpenFolder(file, () => {
    if (kind === 'folder') {
      if (!hasFolder) mkdirSync(file, 0o700);
      return chmodSync(file, mode);
    }
    try {
      rmSync(draft, { force: true });
      if (kind === 'link') symlinkSync(target, draft);
      else {
        writeFileSync(draft, store.read(hash), { flag: 'wx', mode: 0o600 });
        chmodSync(draft, mode);
      }
      renameSync(draft, file);
    } finally {
      rmSync(draft, { force: true });
    }
  });
}

/** Lets `work` change `file` even if its folder is read-only. */
function inOpenFolder(file: string, work: () => void): void {
  const folder = dirname(file);
  const { mode } = lstatSync(folder);
  const isReadOnly = (mode & 0o200) === 0;
  if (isReadOnly) chmodSync(folder, mode | 0o200);
  try {
    work();
  } finally {
    if (isReadOnly) chmodSync(folder, mode);
  }
}
