import { cutText, isRecord, type ToolAnswer, type ToolOutput, type ToolResult } from 'toolpack-runtime/plugin';

export type Outcome = Pick<ToolResult, 'content' | 'isError' | 'images' | 'failure' | 'value' | 'error' | 'exitCode'>;

/** What a tool returned, as an answer to `toolExecute`. */
export function answerOf(returned: unknown): ToolAnswer {
  if (!isRecord(returned) || returned.type !== 'tool_output') return { content: toText(returned), value: returned };
  const { content, images, isError, value = content, exitCode } = returned as unknown as ToolOutput;
  return { content, images, isError, value, ...(exitCode && { exitCode }) };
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
    // Not at once, since a replacer makes it several times as slow.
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
