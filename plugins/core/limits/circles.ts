import { isDeepStrictEqual } from 'node:util';
import { callsOf, type Entry } from 'toolpack-runtime/plugin';

const LONGEST_CYCLE = 4;
/** Polling legitimately repeats one call a few times. */
const FEWEST_ROUNDS = 6;

/** Whether the history ends with one short cycle of rounds, calls and results alike, `repeats` times over. */
export function goesInCircles(entries: readonly Entry[], repeats: number): boolean {
  const roundsOf = (period: number): number => Math.max(period * Math.max(repeats, 2), FEWEST_ROUNDS);
  const rounds = lastRounds(entries, roundsOf(LONGEST_CYCLE));
  for (let period = 1; period <= LONGEST_CYCLE && roundsOf(period) <= rounds.length; period++) {
    const repeated = rounds.slice(period, roundsOf(period));
    if (repeated.every((round, index) => isSameRound(round, rounds[index] ?? []))) return true;
  }
  return false;
}

/** Newest first, back to the last thing that a person said. Each is a reply and its results. */
function lastRounds(entries: readonly Entry[], most: number): Entry[][] {
  const rounds: Entry[][] = [];
  for (let end = entries.length, index = end - 1; index >= 0 && rounds.length < most; index--) {
    const role = entries[index]?.role;
    if (role === 'tool') continue;
    if (role !== 'assistant') break;
    rounds.push(entries.slice(index, end));
    end = index;
  }
  return rounds;
}

function isSameRound(a: readonly Entry[], b: readonly Entry[]): boolean {
  // Results nearly always differ, and are the quicker to compare.
  if (a.some((entry, index) => entry.role === 'tool' && entry.content !== b[index]?.content)) return false;
  const gist = (entry: Entry): unknown =>
    entry.role === 'tool' ? entry.images : callsOf(entry).map((call) => [call.name, call.arguments]);
  return isDeepStrictEqual(a.map(gist), b.map(gist));
}
