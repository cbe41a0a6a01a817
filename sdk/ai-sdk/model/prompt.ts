import type { AssistantEntry } from 'toolpack-runtime/plugin';
import { wireId } from '../../../providers/shared/call-ids.js';
import { type Format, type Input, type Piece, piece } from '../../../providers/shared/encoder.js';

const CALL_ID = /^[\w-]{1,64}$/;

/** The parts of the AI SDK's prompts. Its two specifications differ only in how they hold a file. */
export function promptFormat(version: 'v3' | 'v4'): Format {
  const input = (part: Input): object => {
    if (part.type === 'text') return { type: 'text', text: part.text };
    const data = version === 'v3' ? part.data : { type: 'data', data: part.data };
    if (part.type === 'image') return { type: 'file', mediaType: part.mimeType, data };
    return { type: 'file', mediaType: 'application/pdf', filename: part.name, data };
  };
  return {
    tool: ({ name, description, parameters }) => ({ type: 'function', name, description, inputSchema: parameters }),
    user: (parts) => parts.map((part) => piece('user', input(part))),
    assistant: (parts) => parts.map((part) => piece('assistant', output(part))),
    result({ callId, name, content, images, isError }) {
      const shown = images.map((image) => ({ ...input(image), ...(version === 'v3' && { type: 'image-data' }) }));
      const output =
        shown.length > 0
          ? { type: 'content', value: [{ type: 'text', text: content }, ...shown] }
          : { type: isError ? 'error-text' : 'text', value: content };
      return [piece('tool', { type: 'tool-result', toolCallId: wireId(callId, CALL_ID), toolName: name, output })];
    },
  };
}

function output(part: AssistantEntry['content'][number]): object {
  const providerOptions = part.opaque?.metadata;
  if (part.type !== 'tool_call') return { type: part.type, text: part.text, providerOptions };
  const toolCallId = wireId(part.id, CALL_ID);
  return { type: 'tool-call', toolCallId, toolName: part.name, input: part.arguments, providerOptions };
}

/** One message for each run of parts with the same role. */
export function promptOf(system: string, history: readonly Piece[]): object[] {
  const messages: { role: string; content: unknown[] }[] = [];
  for (const { role, json } of history) {
    if (messages.at(-1)?.role !== role) messages.push({ role, content: [] });
    messages.at(-1)?.content.push(JSON.parse(json.toString()));
  }
  return system ? [{ role: 'system', content: system }, ...messages] : messages;
}
