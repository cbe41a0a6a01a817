import { type Entry, textOf, userEntry } from 'toolpack-runtime/plugin';

const HEADING = '[The conversation so far was replaced by these notes on it.]\n';
const PART = /\n\[They also cover the first (\d+) characters of what follows \((\w+)\)\.\]$/;

export interface Notes {
  readonly text: string;
  /** How far they reach into the round after them, when that is too large for one piece. */
  readonly part?: { readonly length: number; readonly hash: string };
}

export const isNotes = (entry: Entry): boolean =>
  entry.role === 'user' && entry.content[0]?.type === 'text' && entry.content[0].text.startsWith(HEADING);

export function entryOf({ text, part }: Notes): Entry {
  const reach = part ? `\n[They also cover the first ${part.length} characters of what follows (${part.hash}).]` : '';
  return userEntry(HEADING + text + reach);
}

export function notesIn(entries: readonly Entry[]): Notes {
  const entry = entries.find(isNotes);
  const whole = entry ? textOf(entry).slice(HEADING.length) : '';
  const [, length, hash] = PART.exec(whole) ?? [];
  return { text: whole.replace(PART, ''), part: hash ? { length: Number(length), hash } : undefined };
}
