import type { Entry, ToolCallPart, UserEntry } from '../schemas/entries.js';

/**
 * What a person says, as an entry.
 * @example await run.spawn({ entries: [userEntry('Name this conversation')] });
 */
export function userEntry(text: string): UserEntry {
  return { role: 'user', content: [{ type: 'text', text }] };
}

/**
 * The visible text of an entry.
 * @example ctx.tap('entryCommit', (entry) => ctx.log(textOf(entry)));
 */
export function textOf({ content }: Entry): string {
  if (typeof content === 'string') return content;
  return content.map((part) => (part.type === 'text' ? part.text : '')).join('');
}

/**
 * The tool calls of an entry, in order.
 * @example const names = run.entries.flatMap(callsOf).map((call) => call.name);
 */
export function callsOf(entry: Entry): ToolCallPart[] {
  return entry.role === 'assistant' ? entry.content.filter((part) => part.type === 'tool_call') : [];
}
