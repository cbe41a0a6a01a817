import { join } from 'node:path';
import { inodeIn, parentOf, predates, withoutChangeTime } from './files.js';
import {
  type Change,
  type Checkpoint,
  type Entry,
  isUncopied,
  type Journal,
  type Listing,
  type Turn,
  type Uncopied,
} from './format.js';

type Found = Pick<Turn, 'changes' | 'missed'>;
type Entries = ReadonlyMap<string, Entry>;

const byPath = ({ entries }: Listing): Entries => new Map(entries.map((entry) => [entry[0], entry]));
/** They change whenever a database is open, as that of the agents always is. */
const SIDE_FILE = /-(wal|shm|journal)$/;

/** `written` holds paths that tools have said they write, since a listing shows nothing inside an ignored folder. */
export function compare(root: string, earlier: Checkpoint, later: Listing, written: readonly string[]): Found {
  const [before, after] = [byPath(earlier), byPath(later)];
  const found = { changes: [] as Change[], missed: {} as Turn['missed'] };
  const miss = (why: keyof Turn['missed'], path: string): void => {
    found.missed[why] ??= [];
    if (why !== 'database' || !SIDE_FILE.test(path)) found.missed[why].push(path);
  };
  const uncopied = earlier.entries.filter(([, state, stamp]) => stamp && isUncopied(state));
  const movable = new Map(uncopied.map(([, state, stamp]) => [withoutChangeTime(stamp), state as Uncopied]));
  const inodes = new Set(earlier.entries.map(([, , stamp]) => inodeIn(stamp)));

  /** From an ignored folder or from outside. Taking it away would leave it nowhere. */
  const isMovedIn = ([path, state, stamp]: Entry): boolean =>
    state.startsWith('file ') && !inodes.has(inodeIn(stamp)) && predates(join(root, path), earlier.activity.startedAt);

  function whyUncopied(path: string): Uncopied | undefined {
    const [was, is] = [before.get(path), after.get(path)];
    // Where such a file was moved to, it is the only one there is, so it must not be taken for new.
    const own = [was?.[1], is?.[1]].find(isUncopied) ?? movable.get(withoutChangeTime(is?.[2]));
    return own ?? (path === '' ? undefined : whyUncopied(parentOf(path)));
  }

  for (const path of new Set([...before.keys(), ...after.keys()])) {
    const [was, is] = [before.get(path), after.get(path)];
    if (path === '' || (was?.[1] === is?.[1] && (!isUncopied(was?.[1]) || was?.[2] === is?.[2]))) continue;
    const why = whyUncopied(path) ?? (is && isMovedIn(is) && 'movedIn');
    if (why) miss(why, path);
    else found.changes.push({ path, before: was?.[1], after: is?.[1] });
  }
  for (const path of written) {
    const why = /^(\.\.(\/|$)|[a-z]:\/)/i.test(path) ? 'outside' : !after.has(path) && whyUncopied(path);
    if (why) miss(why, path);
  }
  return found;
}

/** Adds what some calls have done to their turn. */
export function record(journal: Journal, part: Turn): void {
  const earlier = journal.done.at(-1)?.id === part.id ? journal.done.pop() : undefined;
  const turn = earlier ? joined(earlier, part) : part;
  journal.done = [...journal.done.filter(matters), turn];
  if (hasTraces(turn)) journal.undone = [];
}

/** Whether `undo` stops at it. A command may have changed what no listing shows, and be what the person wants back. */
export const matters = (turn: Turn): boolean => turn.ranCommands || hasTraces(turn);

export const hasTraces = ({ changes, limits, missed: { git: _, ...missed } }: Turn): boolean =>
  changes.length + limits.length + Object.values(missed).flat().length > 0;

function joined(first: Turn, second: Turn): Turn {
  const changes = new Map(first.changes.map((change) => [change.path, change]));
  for (const next of second.changes) {
    const last = changes.get(next.path);
    const isFresh = !last || last.before === next.before;
    const isMixed = next.isMixed || (!isFresh && (last.isMixed || last.after !== next.before));
    changes.set(next.path, { ...next, before: (last ?? next).before, isMixed: isMixed || undefined });
  }
  const missed = { ...first.missed };
  for (const why of Object.keys(second.missed) as (keyof typeof missed)[])
    missed[why] = [...new Set([...(missed[why] ?? []), ...(second.missed[why] ?? [])])];
  return {
    ...first,
    changes: [...changes.values()].filter(({ before, after }) => before !== after),
    missed,
    limits: [...new Set([...first.limits, ...second.limits])],
    ranCommands: first.ranCommands || second.ranCommands,
  };
}
