import { createHash } from 'node:crypto';
import type { Entry, Run } from 'toolpack-runtime/plugin';

/** A summary that stands for the first `count` entries of a conversation. */
export interface Digest {
  readonly count: number;
  /** The last of those entries, to recognise the conversation by without hashing it. */
  readonly last: Entry | undefined;
  readonly hash: string;
  readonly standIns: readonly Entry[];
}

const DIGESTS_KEPT = 32;

const hashOf = (entries: readonly Entry[]): string =>
  createHash('sha256').update(JSON.stringify(entries)).digest('hex');

/** Callers send the whole conversation with every request, and must not pay for its summary every time. */
const knownIn = ({ session }: Run): Digest[] => session.state('compaction', () => []);

export function applyDigest(entries: readonly Entry[], digest?: Digest): readonly Entry[] {
  return digest ? [...digest.standIns, ...entries.slice(digest.count)] : entries;
}

export function covers({ count, last, hash }: Digest, entries: readonly Entry[]): boolean {
  if (entries[count - 1] === last) return true;
  const endsAlike = count < entries.length && JSON.stringify(entries[count - 1]) === JSON.stringify(last);
  return endsAlike && hashOf(entries.slice(0, count)) === hash;
}

/** The session's digest that stands for the most of `entries`. */
export function recall(run: Run, entries: readonly Entry[]): Digest | undefined {
  return knownIn(run)
    .toSorted((a, b) => b.count - a.count)
    .find((digest) => covers(digest, entries));
}

/** Has the session know a digest of `old`, in place of the one that it was made from. */
export function remember(run: Run, old: readonly Entry[], standIns: readonly Entry[], base?: Digest): Digest {
  const known = knownIn(run);
  const digest = { count: old.length, last: old.at(-1), hash: hashOf(old), standIns };
  known.splice(0, Infinity, digest, ...known.filter((other) => other !== base).slice(0, DIGESTS_KEPT - 1));
  return digest;
}
