import { type Entry, type ModelRequest, oncePer, type ToolSpec } from 'toolpack-runtime/plugin';

// Sizes are in bytes of text. How many of those make a token is learnt from what the provider counts.

const ATTACHMENT = 5000;
const FRAMING = 30;
const bytes = (text: string): number => Buffer.byteLength(text) + FRAMING;

export const sizeOfEntry: (entry: Entry) => number = oncePer((entry) => {
  if (typeof entry.content === 'string')
    return bytes(entry.content) + (entry.role === 'tool' ? (entry.images?.length ?? 0) * ATTACHMENT : 0);
  let size = FRAMING;
  for (const part of entry.content) {
    if (part.type === 'image' || part.type === 'file') size += ATTACHMENT;
    else size += bytes(part.type === 'tool_call' ? part.name + JSON.stringify(part.arguments) : part.text);
  }
  return size;
});

const sizeOfTool = oncePer(({ name, description, parameters }: ToolSpec) =>
  bytes(name + description + JSON.stringify(parameters)),
);

/** Counting stops once it is past `enough`, so that a conversation far longer than the window costs no more. */
export function sizeOfEntries(entries: readonly Entry[], enough: number = Number.POSITIVE_INFINITY): number {
  let size = 0;
  for (const entry of entries) {
    size += sizeOfEntry(entry);
    if (size > enough) break;
  }
  return size;
}

/** All of a request but its history. */
export const sizeOfFrame = ({ system, tools }: ModelRequest): number =>
  tools.reduce((size, tool) => size + sizeOfTool(tool), bytes(system));
