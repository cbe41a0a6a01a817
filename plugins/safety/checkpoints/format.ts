// What is stored. A change to these shapes needs a new version, and must go on reading the old ones.
import type { Undone } from 'toolpack-runtime/plugin';

export const FORMAT = 1;

/** Why there is no copy of a path. `other` is for what cannot be read or is no file, and for the runtime's own folders. */
const UNCOPIED = ['ignored', 'large', 'database', 'git', 'other'] as const;
export type Uncopied = (typeof UNCOPIED)[number];

/** What is at a path: `file MODE HASH`, `folder MODE` or `link TARGET`. A mode is octal, and the hash names the copy. */
export type State = `file ${string} ${string}` | `folder ${string}` | `link ${string}` | Uncopied;

/**
 * A path from the workspace, with forward slashes. While its stamp is the same, the state still holds.
 * A folder also has the stamp of the ignore rules by which all that it holds was judged.
 */
export type Entry = readonly [path: string, state: State, stamp: string, rules?: string];

/** A state is absent where nothing is. */
export interface Change {
  readonly path: string;
  readonly before?: State;
  readonly after?: State;
  /** Someone else had a part in it, so it is never taken back. */
  readonly isMixed?: boolean;
}

/** What the calls of a turn are known to have done, apart from what a look at the workspace shows. */
export interface Activity {
  readonly id: string;
  readonly request: string;
  /** When the turn began. A file that is older was not made by it. */
  readonly startedAt?: number;
  /** Sentences on what cannot be taken back. */
  readonly limits: readonly string[];
  /** Whether a command ran, or a tool whose effects are unknown. */
  readonly ranCommands: boolean;
}

export interface Turn extends Activity {
  readonly changes: readonly Change[];
  /** Paths that have changed and have no copy. */
  readonly missed: Partial<Record<Uncopied | 'outside' | 'movedIn', string[]>>;
}

/** One for each session, oldest turn first. */
export interface Journal {
  done: Turn[];
  undone: Turn[];
  answers: { readonly requestId: string; readonly answer: Undone }[];
}

/** The workspace as it was last seen, which spares reading every file again. */
export interface Listing {
  readonly entries: readonly Entry[];
}

/** The workspace before the calls that are running. The file is touched while they do. */
export interface Checkpoint extends Listing {
  readonly activity: Activity;
}

export const HEARTBEAT_MS = 500;

export const isUncopied = (state?: State): state is Uncopied => UNCOPIED.includes(state as Uncopied);
export const isFolder = (state?: State): boolean => state?.startsWith('folder ') ?? false;

export function partsOf(state: State): { kind: string; mode: string; hash: string; target: string } {
  const [kind = '', mode = '', hash = ''] = state.split(' ');
  return { kind, mode, hash, target: state.slice(kind.length + 1) };
}
