import type { Entry, Run } from 'toolpack-runtime/plugin';
import { sizeOfEntries, sizeOfEntry } from '../shared/size.js';
import { applyDigest, type Digest, remember } from './digests.js';
import { entryOf, isNotes, notesIn } from './notes.js';
import { cutToSize, summarise } from './summarise.js';

/** A conversation before any summary is applied to it, and the summary that is. */
export interface History {
  given: readonly Entry[];
  digest?: Digest;
}

// Shares of the room for history. They leave enough free that compaction is not needed again at once.
const RECENT = 0.35;
const SUMMARY = 0.15;
const REQUEST = 0.15;
const LONGEST_SUMMARY = 12_000;

/**
 * Moves `history.digest` on until the conversation takes about half of `room`, or, with a `hint`, until only its newest
 * turn is left. `shown` is the conversation as the model would see it now, and is what gets summarised.
 */
export async function compact(
  run: Run,
  history: History,
  shown: readonly Entry[],
  room: number,
  hint?: string,
): Promise<void> {
  const { given } = history;
  const whole = applyDigest(given, history.digest);
  const end = startOfRecent(whole, hint === undefined ? room * RECENT : 0);
  const start = whole.findIndex(isNotes) + 1;
  const request = whole.findLast((entry) => entry.role === 'user' && !isNotes(entry));
  const stays = (entry: Entry): boolean =>
    entry.role === 'system' || (entry === request && sizeOfEntry(entry) <= room * REQUEST);

  const size = Math.min(room * SUMMARY, LONGEST_SUMMARY);
  const pieces = summarise(run, notesIn(whole), shown.slice(start, end), { room, size, hint });
  const before = given.length - whole.length + start;
  for await (const { notes, count, reach } of pieces) {
    const standIns = [...whole.slice(0, start + count).filter(stays), entryOf(notes)];
    history.digest = remember(run, given.slice(0, before + reach), { count: before + count, standIns }, history.digest);
    announce(run, history);
  }
}

/** Tells whoever stores the conversation which of the run's own entries the digest stands for. */
export function announce(run: Run, { given, digest }: History): void {
  if (!digest) return;
  // Taps may have added entries, left some out or changed them.
  const count = given.length === run.entries.length ? digest.count : run.entries.indexOf(given[digest.count] as Entry);
  if (count >= 0) run.emit({ type: 'compacted', count, standIns: digest.standIns });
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
