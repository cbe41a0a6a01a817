import { cutText, isRecord, type ToolAnswer, type ToolOutput, type ToolResult } from 'toolpack-runtime/plugin';
import { isLarge, stringifyInPieces } from './large-json.js';

export type Outcome = Pick<ToolResult, 'content' | 'isError' | 'images' | 'failure' | 'value' | 'error' | 'exitCode'>;

/** What a tool returned, as an answer to `toolExecute`. */
export async function answerOf(returned: unknown): Promise<ToolAnswer> {
  const { content, images, isError, value = content, exitCode } = outputOf(returned);
  const isSlow = typeof content !== 'string' && isLarge(content);
  const text = isSlow ? await stringifyInPieces(content, toText) : toText(content);
  return { content: text, images, isError, value, ...(exitCode && { exitCode }) };
}

/** What a tool returned, in the long form. Its `content` is not yet text. */
export function outputOf(returned: unknown): Omit<ToolOutput, 'type' | 'content'> & { readonly content: unknown } {
  if (!isRecord(returned) || returned.type !== 'tool_output') return { content: returned };
  const { content, images, isError, value, exitCode } = returned as unknown as ToolOutput;
  return { content, images, isError, value, exitCode };
}

export function outcomeOf(answer: ToolAnswer): Outcome {
  const { content, images, isError = false, error, exitCode } = answer;
  const value = 'value' in answer ? answer.value : content;
  return {
    content: toText(content),
    isError,
    value,
    error,
    ...(images && { images }),
    ...(exitCode && { exitCode }),
    ...(isError && { failure: 'failed' }),
  };
}

export function toText(value: unknown): string {
  if (typeof value === 'string') return value;
  try {
    return JSON.stringify(value) ?? '';
  } catch {
    // Only as a second try, since a replacer makes it several times as slow.
    return JSON.stringify(value, (_key, item) => (typeof item === 'bigint' ? String(item) : item));
  }
}

export function limitContent(result: ToolResult, maxChars: number): ToolResult {
  const { content } = result;
  if (content.length <= maxChars) return result;
  const kept = cutText(content, maxChars);
  const note = `[Cut: ${kept.length} of ${content.length} characters are shown. Ask for a smaller part to see the rest.]`;
  return { ...result, content: `${kept}\n${note}` };
}
