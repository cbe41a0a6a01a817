import { cutText, integer, type ToolContext, type ToolOutput } from 'toolpack-runtime/plugin';
import { output, roomIn } from './results.js';

/** Enough for any one character, so that paging always gets on. */
const SMALLEST_PART = 32;

export const offset = integer('Where to go on in a result that was cut', { minimum: 0, default: 0 });

export const goOnFrom = (next: number): string => `For the rest, call again with offset ${next}.`;

/** The part of `text` from `start` on that a result holds. A note says how to get the rest. */
export function excerpt(text: string, start: number, most: number, advice?: string): string {
  if (start > text.length) throw new Error(`offset is ${start}, but there are only ${text.length} characters.`);
  const part = cutText(text.slice(start), Math.max(most, SMALLEST_PART));
  const end = start + part.length;
  if (end === text.length) return part;
  return `${part}\n[Cut at character ${end} of ${text.length}. ${advice ?? goOnFrom(end)}]`;
}

/** As many of `items` as a result holds, as a JSON array with one item on each line. */
export function jsonList(
  items: readonly unknown[],
  context: Pick<ToolContext, 'maxChars'>,
  advice: string | ((shown: number) => string),
): ToolOutput {
  const lines: string[] = [];
  let room = roomIn(context);
  for (const item of items) {
    const line = JSON.stringify(item);
    room -= line.length + 2;
    if (room < 0 && lines.length > 0) break;
    lines.push(line);
  }
  const next = typeof advice === 'string' ? advice : advice(lines.length);
  const note = lines.length < items.length ? `\n[Cut: ${lines.length} of ${items.length} are shown. ${next}]` : '';
  return output(`[${lines.join(',\n')}]${note}`, items);
}
