// What is sent in place of the parts that a server refuses.
import { type AssistantEntry, callsOf, type Entry, type TextPart, userEntry } from 'toolpack-runtime/plugin';
import {
  callKey,
  entryKey,
  hasReasoning,
  keyOf,
  newestMessage,
  ORDER,
  type Part,
  suspectsIn,
  turnsOf,
} from './parts.js';

type IsRefused = (key: string) => boolean;

// A note never quotes the server, whose words may hold what it refuses.
const NOTE = "[Left out, because the model's API refuses it.]";
const ATTACHMENT_NOTE =
  "[An image or file was left out, because the model's API refuses it. It may be too large or damaged.]";

const text = (words: string): TextPart => ({ type: 'text', text: words });
const ACKNOWLEDGE: Entry = { role: 'assistant', content: [text('(no answer)')] };
const CONTINUE = userEntry('Continue.');

export function mended(entries: readonly Entry[], isRefused: IsRefused): readonly Entry[] {
  const newest = newestMessage(entries);
  const isTouched = (entry: Entry): boolean => entry !== newest && suspectsIn(entry).some(({ key }) => isRefused(key));
  const noted = entries.map((entry) => (isTouched(entry) ? withNotes(entry, isRefused) : entry));
  const hasRefusedCall = (turn: Entry[]): boolean => turn.flatMap(callsOf).some(({ id }) => isRefused(callKey(id)));
  const told = turnsOf(noted).flatMap((turn) => (hasRefusedCall(turn) ? turn.map(inProse) : turn));
  return isRefused(ORDER) ? alternating(told) : told;
}

function withNotes(entry: Entry, isRefused: IsRefused): Entry {
  const stays = (part: Part): boolean => !isRefused(keyOf(part));
  switch (entry.role) {
    case 'system':
      return { ...entry, content: NOTE };
    case 'user':
      return {
        ...entry,
        content: entry.content.map((part) =>
          stays(part) ? part : text(part.type === 'text' ? NOTE : ATTACHMENT_NOTE),
        ),
      };
    case 'tool': {
      const content = isRefused(entryKey(entry)) ? NOTE : entry.content;
      const images = entry.images?.filter(stays);
      return {
        ...entry,
        images,
        content: images?.length === entry.images?.length ? content : `${content}\n${ATTACHMENT_NOTE}`,
      };
    }
    case 'assistant': {
      const keepsReasoning = hasReasoning(entry) && !isRefused(entryKey(entry));
      const content = entry.content.flatMap((part): AssistantEntry['content'] => {
        if (part.type === 'reasoning') return keepsReasoning ? [part] : [];
        // A signature is of what the part held.
        if (!stays(part))
          return [part.type === 'text' ? text(NOTE) : { ...part, arguments: { note: NOTE }, opaque: undefined }];
        return [keepsReasoning ? part : { ...part, opaque: undefined }];
      });
      return { ...entry, content };
    }
  }
}

function inProse(entry: Entry): Entry {
  if (entry.role === 'tool')
    return { role: 'user', content: [text(`[Result of ${entry.name}]\n${entry.content}`), ...(entry.images ?? [])] };
  if (entry.role !== 'assistant') return entry;
  const content = entry.content.flatMap((part) => {
    if (part.type === 'tool_call') return text(`[Called ${part.name} with ${JSON.stringify(part.arguments)}]`);
    return part.type === 'text' ? text(part.text) : [];
  });
  return { role: 'assistant', content };
}

/** The history with the user first, and a turn of the model between any two of the user. */
export function alternating(entries: readonly Entry[]): Entry[] {
  const turns = entries.map((entry) =>
    entry.role === 'system' ? userEntry(`<system>\n${entry.content}\n</system>`) : entry,
  );
  return turns.flatMap((entry, index) => {
    const before = turns[index - 1]?.role ?? 'assistant';
    if (entry.role === 'user' && before !== 'assistant') return [ACKNOWLEDGE, entry];
    return entry.role === 'assistant' && before === 'assistant' ? [CONTINUE, entry] : [entry];
  });
}
