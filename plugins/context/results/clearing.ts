import { type Entry, oncePer, type ToolEntry } from 'toolpack-runtime/plugin';
import { sizeOfEntry } from '../shared/size.js';
import { readCall } from './kept.js';

const RECENT_ROUNDS = 10;
// In bytes.
const LARGE_RESULT = 500;
const SMALLEST_CLEARING = 20_000;
/** What a cached token costs, where a new one costs 1. */
const CACHED_PRICE = 0.1;

/** A reply and its results. */
interface Round {
  readonly start: number;
  size: number;
  clearable: number;
}

/**
 * The entries with notes in place of old large results. It depends on the entries alone, and later ones never undo a
 * clearing, so the next turn and the next process send the same start. Doing it twice changes nothing.
 */
export function withOldCleared(entries: readonly Entry[], neverClear: readonly string[]): readonly Entry[] {
  const isClearable = (entry: Entry): entry is ToolEntry =>
    entry.role === 'tool' && sizeOfEntry(entry) > LARGE_RESULT && !neverClear.includes(entry.name);
  const rounds: Round[] = [];
  for (const [start, entry] of entries.entries()) {
    if (entry.role === 'assistant') rounds.push({ start, size: 0, clearable: 0 });
    const round = rounds.at(-1);
    if (round && (entry.role === 'assistant' || entry.role === 'tool')) round.size += sizeOfEntry(entry);
    if (round && isClearable(entry)) round.clearable += sizeOfEntry(entry);
  }
  const end = rounds[countCleared(rounds)]?.start ?? 0;
  return entries.map((entry, index) => (index < end && isClearable(entry) ? noteFor(entry) : entry));
}

/**
 * A clearing breaks the provider's cache, so the recent rounds are paid for again in full. It is therefore put off until
 * carrying the old results along has cost as much as that.
 */
function countCleared(rounds: readonly Round[]): number {
  let [cleared, recent, old, wasted] = [0, 0, 0, 0];
  for (const [index, { size }] of rounds.entries()) {
    const aged = rounds[index - RECENT_ROUNDS];
    recent += size - (aged?.size ?? 0);
    old += aged?.clearable ?? 0;
    wasted += old * CACHED_PRICE;
    if (old >= SMALLEST_CLEARING && wasted >= recent * (1 - CACHED_PRICE))
      [cleared, old, wasted] = [index - RECENT_ROUNDS + 1, 0, 0];
  }
  return cleared;
}

const noteFor = oncePer(
  ({ images: _, ...entry }: ToolEntry): ToolEntry => ({
    ...entry,
    content: `[Cleared to save room. To see it again, call ${readCall({ id: entry.callId })}.]`,
  }),
);
