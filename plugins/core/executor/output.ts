import { cutText, isRecord, type ToolOutput, type ToolResult } from 'toolpack-runtime/plugin';

export type Outcome = Pick<ToolResult, 'content' | 'isError' | 'images' | 'failure' | 'value'>;

/** What a tool returned, as a model can read it. */
export function outcomeOf(returned: unknown): Outcome {
  if (isRecord(returned) && returned.type === 'tool_output') {
    const { content, images, isError = false, value = content } = returned as unknown as ToolOutput;
    return { content: toText(content), images, isError, value, ...(isError && { failure: 'failed' }) };
  }
  return { content: toText(returned), isError: false, value: returned };
}

function toText(value: unknown): string {
  if (typeof value === 'string') return value;
  return JSON.stringify(value, (_key, item) => (typeof item === 'bigint' ? String(item) : item)) ?? '';
}

export function limitContent(result: ToolResult, maxChars: number): ToolResult {
  const { content } = result;
  if (content.length <= maxChars) return result;
  const kept = cutText(content, maxChars);
  const note = `[Cut: ${kept.length} of ${content.length} characters are shown. Ask for a smaller part to see the rest.]`;
  return { ...result, content: `${kept}\n${note}` };
}
