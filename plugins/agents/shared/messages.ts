import type { AssistantEntry, Entry, FilePart, ImagePart, TextPart, UserEntry } from 'toolpack-runtime/plugin';
import { InvalidRequestError, isRecord, textOf } from 'toolpack-runtime/plugin';
import type { AgentMessage, AssistantPart, UserMessage, UserPart } from './records.js';

const IMAGE_TYPE = /^image\/(png|jpeg|gif|webp)$/;
const TEXT_TYPE = /^text\/|^application\/(json|xml|yaml)$/;

/** A client's message. A file's path is unchecked, and must not reach a run. */
export function toUserEntry(content: string | readonly unknown[]): UserEntry {
  const parts = typeof content === 'string' ? [{ type: 'text', text: content } as const] : content.map(toEntryPart);
  if (parts.every((part) => part.type === 'text' && !part.text.trim()))
    throw new InvalidRequestError('The message is empty.');
  return { role: 'user', content: parts };
}

function toEntryPart(part: unknown, index: number): TextPart | ImagePart | FilePart {
  const {
    type,
    text,
    data,
    url,
    file,
    mediaType,
    filename = 'file',
  } = isRecord(part) ? part : ({} as Record<string, never>);
  const mimeType = String(mediaType).toLowerCase().replace('image/jpg', 'image/jpeg');
  if (type === 'text' && typeof text === 'string') return { type, text };
  if (type === 'file' && isRecord(file)) return toFilePart(file, index);
  if (type === 'image' && typeof url === 'string') return { type, source: { type: 'url', url } };
  if ((type === 'image' || type === 'file') && typeof data === 'string') {
    if (IMAGE_TYPE.test(mimeType)) return { type: 'image', source: { type: 'data', data, mimeType } };
    if (TEXT_TYPE.test(mimeType))
      return { type: 'text', text: `[${filename}]\n${new TextDecoder().decode(Buffer.from(data, 'base64'))}` };
    if (type === 'file') return toFilePart({ data, mimeType: mediaType, name: filename }, index);
  }
  throw new InvalidRequestError(
    `content[${index}] is not { type: "text", text }, { type: "file", file }, { type: "image", url }, or an "image" ` +
      'with base64 "data" and the "mediaType" of a PNG, JPEG, GIF or WebP file.',
  );
}

function toFilePart({ path, data, mimeType, name }: Record<string, unknown>, index: number): FilePart {
  const named = typeof name === 'string' && { name };
  if (typeof data === 'string' && typeof mimeType === 'string')
    return { type: 'file', source: { type: 'data', data: data.replace(/^data:[^,]*,/, ''), mimeType }, ...named };
  if (typeof path === 'string' && path) return { type: 'file', source: { type: 'file', path }, ...named };
  throw new InvalidRequestError(`content[${index}].file is neither { path } nor { data, mimeType, name }.`);
}

export function userContentOf({ content }: UserEntry): UserMessage['content'] {
  const [first] = content;
  if (content.length === 1 && first?.type === 'text') return first.text;
  return content.map((part): UserPart => {
    if (part.type === 'text') return { type: 'text', text: part.text };
    const { source } = part;
    if (part.type === 'file' && source.type === 'data')
      return { type: 'file', data: source.data, mediaType: source.mimeType, filename: part.name };
    if (source.type === 'data') return { type: 'image', data: source.data, mediaType: source.mimeType };
    return { type: 'image', url: source.type === 'url' ? source.url : source.path };
  });
}

export function assistantContentOf(entry: AssistantEntry): string | AssistantPart[] {
  const parts = entry.content.flatMap((part): AssistantPart[] => {
    if (part.type === 'tool_call') return [{ type: 'tool-call', id: part.id, name: part.name, input: part.arguments }];
    if (!part.text) return [];
    return [part.type === 'text' ? { type: 'text', text: part.text } : { type: 'thinking', reasoning: part.text }];
  });
  return parts.every(({ type }) => type === 'text') ? textOf(entry) : parts;
}

/** The way back, without what only a provider understands. */
export function toEntry(message: Exclude<AgentMessage, { role: 'user' | 'error' }>): Entry {
  if (message.role === 'tool') {
    const { name, output } = message.toolResult;
    const content = typeof output.value === 'string' ? output.value : JSON.stringify(output.value);
    return { role: 'tool', callId: message.toolCallId, name, content, isError: output.type.startsWith('error') };
  }
  const { content } = message;
  if (typeof content === 'string') return { role: 'assistant', content: [{ type: 'text', text: content }] };
  const parts = content.map((part): AssistantEntry['content'][number] => {
    if (part.type === 'tool-call') return { type: 'tool_call', id: part.id, name: part.name, arguments: part.input };
    return part.type === 'thinking' ? { type: 'reasoning', text: part.reasoning } : part;
  });
  return { role: 'assistant', content: parts };
}
