import type { ResponseFormat } from 'toolpack-runtime/plugin';

/** Asks in words for a response format that the API cannot be told to enforce. */
export function formatInstruction(format: ResponseFormat | undefined): string {
  if (!format || format.type === 'text') return '';
  const instruction = 'Give your final answer as JSON and nothing else, without a code fence.';
  if (format.type !== 'json_schema') return instruction;
  return `${instruction} It must fit this JSON Schema: ${JSON.stringify(format.schema)}`;
}

export function paragraphs(...texts: readonly (string | false)[]): string {
  return texts.filter((text) => text !== false && text.trim()).join('\n\n');
}
