import { createHash } from 'node:crypto';
import type { Entry, Run } from 'toolpack-runtime/plugin';
import { isNotes } from './notes.js';

/** A summary that stands for the first `count` entries of a conversation. */
export interface Digest {
  readonly count: number;
  /** How many entries it tells of. That is more than `count` when it ends within a round. */
  readonly reach: number;
  /** The last of those, to recognise the conversation by without hashing it. */
  readonly last: Entry | undefined;
  readonly hash: string;
  readonly standIns: readonly Entry[];
}

const DIGESTS_KEPT = 32;

export const hashOf = (value: unknown): string => createHash('sha256').update(JSON.stringify(value)).digest('hex');

/** Callers send the whole conversation with every request, and must not pay for its summary every time. */
const knownIn = ({ session }: Run): Digest[] => session.state('compaction', () => []);

export function applyDigest(entries: readonly Entry[], digest?: Digest): readonly Entry[] {
  return digest ? [...digest.standIns, ...entries.slice(digest.count)] : entries;
}

/** For the digest that a run has used so far. */
export const covers = (digest: Digest, entries: readonly Entry[]): boolean =>
  entries[digest.reach - 1] === digest.last || isMadeFrom(digest, entries);

function isMadeFrom({ reach, last, hash }: Digest, entries: readonly Entry[]): boolean {
  const endsAlike = reach < entries.length && JSON.stringify(entries[reach - 1]) === JSON.stringify(last);
  return endsAlike && hashOf(entries.slice(0, reach)) === hash;
}

/** The session's digest that stands for the most of `entries`. */
export function recall(run: Run, entries: readonly Entry[]): Digest | undefined {
  // A stored conversation comes with its notes in place, after entries that a digest of them has kept word for word.
  const notesAt = entries.findIndex(isNotes);
  return knownIn(run)
    .toSorted((a, b) => b.count - a.count)
    .find((digest) => digest.count > notesAt && isMadeFrom(digest, entries));
}

/** Has the session know a digest of `old`, in place of the one that it was made from. */
export function remember(
  run: Run,
  old: readonly Entry[],
  summary: Pick<Digest, 'count' | 'standIns'>,
  base?: Digest,
): Digest {
  const known = knownIn(run);
  const digest = { ...summary, reach: old.length, last: old.at(-1), hash: hashOf(old) };
  known.splice(0, Infinity, digest, ...known.filter((other) => other !== base).slice(0, DIGESTS_KEPT - 1));
  return digest;
}
