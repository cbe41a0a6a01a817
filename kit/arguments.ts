import type { ToolCall } from '../schemas/entries.js';
import { messageOf } from './errors.js';
import { isDeeperThan, isRecord } from './values.js';

/** Far above any real call, and far below what overflows the stack of `JSON.stringify`. */
const MAX_DEPTH = 100;

/**
 * Reads the JSON text of a call's arguments. No text at all means no arguments.
 * @example const call = { id, name, ...parseArguments('{"city": "Oslo"}') };
 */
export function parseArguments(json: string): Pick<ToolCall, 'arguments' | 'malformed'> {
  const malformed = (reason: string): ReturnType<typeof parseArguments> => ({ arguments: {}, malformed: reason });
  try {
    const value: unknown = json.trim() === '' ? {} : (JSON.parse(json) ?? {});
    // Some servers encode the arguments twice.
    if (typeof value === 'string' && value.trimStart().startsWith('{')) return parseArguments(value);
    if (!isRecord(value)) return malformed('The arguments must be a JSON object.');
    return isDeeperThan(MAX_DEPTH, value)
      ? malformed(`The arguments nest more than ${MAX_DEPTH} deep.`)
      : { arguments: value };
  } catch (error) {
    return malformed(`The arguments are not valid JSON: ${messageOf(error)}.`);
  }
}
