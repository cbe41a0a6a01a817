import { createHash } from 'node:crypto';
import { type Entry, type Run, userEntry } from 'toolpack-runtime/plugin';
import { sizeOfEntries, sizeOfEntry } from './size.js';
import { cutToSize, summarise } from './summarise.js';

/** A summary that stands for the first `count` entries of a conversation. */
export interface Digest {
  readonly count: number;
  /** The last of those entries, to recognise the conversation by without hashing it. */
  readonly last: Entry;
  readonly hash: string;
  readonly summary: string;
  readonly standIns: readonly Entry[];
}

// Shares of the room for history. They leave enough free that compaction is not needed again at once.
const RECENT = 0.35;
const SUMMARY = 0.15;
const REQUEST = 0.15;
const LONGEST_SUMMARY = 12_000;
const DIGESTS_KEPT = 32;

const hashOf = (entries: readonly Entry[]): string =>
  createHash('sha256').update(JSON.stringify(entries)).digest('hex');

export function applyDigest(entries: readonly Entry[], digest?: Digest): readonly Entry[] {
  return digest ? [...digest.standIns, ...entries.slice(digest.count)] : entries;
}

export const covers = (digest: Digest, entries: readonly Entry[]): boolean =>
  entries[digest.count - 1] === digest.last ||
  (digest.count < entries.length && hashOf(entries.slice(0, digest.count)) === digest.hash);

/** A digest with which `entries` take about half of `room`, or nothing if no entry is old enough to go. */
export async function compact(
  run: Run,
  entries: readonly Entry[],
  room: number,
  current?: Digest,
): Promise<Digest | undefined> {
  // Callers send the whole conversation with every request, and must not pay for its summary every time.
  const known = run.session.state<Digest[]>('compaction', () => []);
  const base = current ?? known.toSorted((a, b) => b.count - a.count).find((digest) => covers(digest, entries));
  if (base && sizeOfEntries(applyDigest(entries, base)) <= room) return base;

  const count = startOfRecent(entries, room * RECENT);
  const [from, last] = [base?.count ?? 0, entries[count - 1]];
  if (count <= from || !last) return base;

  const old = entries.slice(0, count);
  const summary = await summarise(
    run,
    base?.summary ?? '',
    old.slice(from),
    room,
    Math.min(room * SUMMARY, LONGEST_SUMMARY),
  );
  const request = entries.findLast(({ role }) => role === 'user');
  const keepsRequest = request && old.includes(request) && sizeOfEntry(request) <= room * REQUEST;
  const standIns = [
    ...old.filter(({ role }) => role === 'system'),
    ...(keepsRequest ? [request] : []),
    userEntry(`[The conversation so far was replaced by these notes on it.]\n${summary}`),
  ];
  const digest = { count, last, hash: hashOf(old), summary, standIns };
  known.splice(0, Infinity, digest, ...known.filter((other) => other !== base).slice(0, DIGESTS_KEPT - 1));
  return digest;
}

/** Never at a result, so that no call is parted from it. The newest turn stays whatever its size. */
function startOfRecent(entries: readonly Entry[], room: number): number {
  let start: number | undefined;
  let size = 0;
  for (const [index, entry] of [...entries.entries()].reverse()) {
    size += sizeOfEntry(entry);
    if (size > room && start !== undefined) break;
    if (entry.role !== 'tool') start = index;
  }
  return start ?? 0;
}

/** The last resort, when the newest round alone is too large: its results share what room there is. */
export function trimResults(entries: readonly Entry[], room: number): readonly Entry[] {
  const results = entries.filter((entry) => entry.role === 'tool');
  const excess = sizeOfEntries(entries) - room;
  if (excess <= 0 || results.length === 0) return entries;
  const note = '\n[Cut to fit the context window. Ask for a smaller part to see the rest.]';
  const each = Math.max((sizeOfEntries(results) - excess) / results.length - 2 * note.length, note.length);
  return entries.map((entry) =>
    entry.role === 'tool' && sizeOfEntry(entry) > each + note.length
      ? { ...entry, content: cutToSize(entry.content, each) + note, images: undefined }
      : entry,
  );
}
