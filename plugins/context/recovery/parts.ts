// The parts of a history that a server can refuse.
import { hash } from 'node:crypto';
import { type AssistantEntry, type Entry, type FilePart, type ImagePart, oncePer } from 'toolpack-runtime/plugin';

export interface Suspect {
  /** Stands for what it holds, since callers send the same history as new objects. */
  readonly key: string;
  readonly kind: 'text' | 'attachment' | 'reasoning' | 'call';
  readonly attachment?: ImagePart | FilePart;
  /** The call that it belongs to, which a server can refuse whatever it holds. */
  readonly call?: Suspect;
}

/** The keys of what is to be mended. */
export type Mends = ReadonlySet<string>;

/** Stands for the order of the turns, which some models' templates are strict about. */
export const ORDER = 'order';

export type Part = Exclude<Entry['content'], string>[number];

const digest = (...values: unknown[]): string => hash('sha1', JSON.stringify(values), 'base64');

export const keyOf: (part: Part) => string = oncePer((part) => {
  if (part.type === 'tool_call') return digest(part.id, part.arguments);
  return 'source' in part ? digest(Object.values(part.source).sort()) : digest(part.text);
});
/** Of the text of a result or a system entry, and of the reasoning of a reply. */
export const entryKey: (entry: Entry) => string = oncePer(({ role, content }) => digest(role, content));
export const callKey = (id: string): string => `call ${id}`;

/** Reasoning, signatures and the work of hosted tools refer to each other, so they stay or go together. */
export const hasReasoning = ({ content }: AssistantEntry): boolean =>
  content.some((part) => part.type === 'reasoning' || part.opaque);

export function suspectsIn(entry: Entry): Suspect[] {
  const callOf = (id: string): Suspect => ({ key: callKey(id), kind: 'call' });
  const suspect = (part: Part): Suspect[] => {
    if (part.type === 'reasoning') return [];
    const key = keyOf(part);
    if (part.type === 'image' || part.type === 'file') return [{ key, kind: 'attachment', attachment: part }];
    return [{ key, kind: 'text', call: part.type === 'tool_call' ? callOf(part.id) : undefined }];
  };
  if (entry.role === 'user') return entry.content.flatMap(suspect);
  const own: Suspect = { key: entryKey(entry), kind: 'text' };
  if (entry.role === 'system') return [own];
  if (entry.role === 'tool')
    return [own, ...(entry.images ?? []).flatMap(suspect)].map((one) => ({ ...one, call: callOf(entry.callId) }));
  return [...entry.content.flatMap(suspect), ...(hasReasoning(entry) ? [{ ...own, kind: 'reasoning' } as const] : [])];
}

/** What a person has just sent. It is never left out, since they would get an answer to something else. */
export function newestMessage(entries: readonly Entry[]): Entry | undefined {
  const last = entries.at(-1);
  return last?.role === 'user' ? last : undefined;
}

/** Each entry with the results that answer it. */
export function turnsOf(entries: readonly Entry[]): Entry[][] {
  const turns: Entry[][] = [];
  for (const entry of entries) {
    if (entry.role === 'tool') turns.at(-1)?.push(entry);
    else turns.push([entry]);
  }
  return turns;
}
