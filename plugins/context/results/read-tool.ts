import type { Entry, Run, ToolDefinition, ToolEntry } from 'toolpack-runtime/plugin';
import { cutText, defineTool, integer, object, text } from 'toolpack-runtime/plugin';
import { type KeptResults, readCall, wasCut } from './kept.js';

/** Of the text around a match, in characters. What explains an error mostly follows it. */
const [BEFORE, AFTER] = [200, 600];
const MOST_MATCHES = 10;

interface Page {
  readonly shown: string;
  /** The offset at which there is more. */
  readonly next?: number;
}

export function createReadTool(keptIn: (run: Run) => KeptResults): ToolDefinition {
  return defineTool({
    name: 'result.read',
    category: 'meta',
    description: 'Read an earlier tool result that was cut or cleared.',
    effects: [],
    core: true,
    parameters: object(
      { id: text('From the note in that result') },
      { query: text('Show only the places with this text'), offset: integer('In characters', { minimum: 0 }) },
    ),
    async execute({ id, query, offset = 0 }, { run, maxChars }) {
      const result = await resultFor(id, run);
      if (!result) throw new Error(`There is no result "${id}". Copy the id from a [Cut] or [Cleared] note.`);
      const kept = keptIn(run).wholeOf(result.content);
      const whole = kept ?? result.content;
      const isLost = !kept && wasCut(whole);
      if (offset > whole.length && !isLost) throw new Error(`The result ends at offset ${whole.length}.`);

      const room = Math.max(Math.ceil(maxChars / 2), maxChars - 500);
      const { shown, next } = query ? matchesIn(whole, query, offset, room) : pageOf(whole, offset, room);
      const lines = [
        result.callId !== id && `[There is no result "${id}". This is from the last one that was cut.]`,
        shown,
        next !== undefined && `[There is more. Go on with ${readCall({ id: result.callId, query, offset: next })}.]`,
        isLost && '[What was cut from this result is no longer kept. Make its call again to see that.]',
      ];
      const images = query || offset ? undefined : result.images;
      return { type: 'tool_output', content: lines.filter(Boolean).join('\n'), images };
    },
  });
}

/** The result of that call. Small models make an id up, and then mean the last result that was cut. */
async function resultFor(id: string, { entries, settings }: Run): Promise<ToolEntry | undefined> {
  const isNamed = (entry: Entry): entry is ToolEntry => entry.role === 'tool' && entry.callId === id;
  return (
    entries.findLast(isNamed) ??
    (await settings.wholeHistory?.())?.findLast(isNamed) ??
    entries.findLast((entry): entry is ToolEntry => entry.role === 'tool' && wasCut(entry.content))
  );
}

function pageOf(whole: string, offset: number, room: number): Page {
  const shown = cutText(whole.slice(offset), room);
  const end = offset + shown.length;
  return { shown, next: end < whole.length ? end : undefined };
}

/** The passages that hold `query` in any letter case, each under its offset. */
function matchesIn(whole: string, query: string, offset: number, room: number): Page {
  const pattern = new RegExp(query.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'), 'gi');
  const passages: string[] = [];
  pattern.lastIndex = offset;
  for (let match = pattern.exec(whole), end = offset; match; match = pattern.exec(whole)) {
    const before = whole.slice(Math.max(end, match.index - BEFORE), match.index);
    const start = match.index - before.replace(/^.*\n/, '').length;
    end = Math.min(pattern.lastIndex + AFTER, start + room, whole.length);
    const passage = `[Offset ${start}]\n${whole.slice(start, end).toWellFormed()}`;
    if (passages.length === MOST_MATCHES || (passages.length > 0 && passages.join().length + passage.length > room))
      return { shown: passages.join('\n'), next: start };
    passages.push(passage);
    if (end === whole.length) break;
    // A match near the passage's end gets one of its own, with what follows it.
    pattern.lastIndex = Math.max(pattern.lastIndex, end - BEFORE - query.length);
  }
  return { shown: passages.join('\n') || `The result does not hold ${JSON.stringify(query)}. Try one shorter word.` };
}
