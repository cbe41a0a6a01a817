import { isDeepStrictEqual, types } from 'node:util';
import type { AssistantEntry, Entry, FilePart, ImagePart, UserEntry } from 'toolpack-runtime/plugin';
import { callsOf, InvalidRequestError, parseArguments, textOf } from 'toolpack-runtime/plugin';
import type { ContentPart, FileContentPart, Message } from '../../schemas/completion.js';

type Part = UserEntry['content'][number];

export function toEntries(messages: readonly Message[]): Entry[] {
  const toolNames = new Map<string, string>();
  return messages.map((message, index): Entry => {
    const where = `messages[${index}]`;
    const parts = toParts(message?.content, where);
    const text = textOf({ role: 'user', content: parts });
    if (message?.role !== 'user' && parts.some((part) => part.type === 'file'))
      throw new InvalidRequestError(`${where} has a file, which only a user message can have.`);
    switch (message?.role) {
      case 'system':
        return { role: 'system', content: text };
      case 'user':
        return { role: 'user', content: parts };
      case 'assistant':
        for (const call of message.tool_calls ?? []) toolNames.set(call.id, call.function?.name);
        return toAssistantEntry(message, text, where);
      case 'tool': {
        const { tool_call_id: callId, is_error: isError = false } = message;
        if (callId === undefined) throw new InvalidRequestError(`${where} is a tool message without a "tool_call_id".`);
        const images = parts.filter((part) => part.type === 'image');
        return {
          role: 'tool',
          callId,
          name: toolNames.get(callId) ?? '',
          content: text,
          isError,
          ...(images.length > 0 && { images }),
        };
      }
      default:
        throw new InvalidRequestError(`${where}.role must be "system", "user", "assistant" or "tool".`);
    }
  });
}

function toAssistantEntry({ tool_calls = [], original }: Message, text: string, where: string): AssistantEntry {
  // The original is out of date once the caller has edited the message.
  if (original && textOf(original) === text && isDeepStrictEqual(toCalls(original), tool_calls ?? [])) return original;
  const calls = (tool_calls ?? []).map(({ id, function: called }) => {
    if (typeof called?.name !== 'string' || typeof called.arguments !== 'string') {
      throw new InvalidRequestError(
        `Each of ${where}.tool_calls needs function.name, and function.arguments as JSON text.`,
      );
    }
    return { type: 'tool_call', id, name: called.name, ...parseArguments(called.arguments) } as const;
  });
  return { role: 'assistant', content: text ? [{ type: 'text', text }, ...calls] : calls };
}

function toParts(content: Message['content'] | undefined, where: string): Part[] {
  if (content === null || content === undefined) return [];
  if (typeof content === 'string') return [{ type: 'text', text: content }];
  if (!Array.isArray(content))
    throw new InvalidRequestError(`${where}.content must be a string, an array of parts or null.`);
  return content.map((part, index) => {
    const converted = toPart(part);
    if (converted) return converted;
    throw new InvalidRequestError(
      `${where}.content[${index}] is not a complete text, file, image_file, image_data or image_url part.`,
    );
  });
}

function toPart(part: ContentPart | undefined): Part | undefined {
  const image = (source: ImagePart['source'], detail: ImagePart['detail']): ImagePart => ({
    type: 'image',
    source,
    ...(detail && { detail }),
  });
  if (part?.type === 'text' && typeof part.text === 'string') return { type: 'text', text: part.text };
  if (part?.type === 'file') return part.file ? toFile(part.file) : undefined;
  if (part?.type === 'image_file' && part.image_file?.path)
    return image({ type: 'file', path: part.image_file.path }, part.image_file.detail);
  if (part?.type === 'image_url' && part.image_url?.url)
    return image({ type: 'url', url: part.image_url.url }, part.image_url.detail);
  if (part?.type !== 'image_data' || !part.image_data?.data || !part.image_data.mimeType) return undefined;
  const { data, mimeType, detail } = part.image_data;
  return image({ type: 'data', data, mimeType }, detail);
}

function toFile(file: FileContentPart['file']): FilePart | undefined {
  const { path, data, mimeType, name }: { path?: unknown; data?: unknown; mimeType?: unknown; name?: unknown } = file;
  const part = { type: 'file', ...(typeof name === 'string' && { name }) } as const;
  if (path && typeof path === 'string') return { ...part, source: { type: 'file', path } };
  if (typeof mimeType !== 'string') return undefined;
  const base64 = types.isUint8Array(data) ? Buffer.from(data).toString('base64') : data;
  return typeof base64 === 'string' ? { ...part, source: { type: 'data', data: base64, mimeType } } : undefined;
}

export function toMessage(entry: Entry): Message {
  switch (entry.role) {
    case 'system':
      return { role: 'system', content: entry.content };
    case 'user':
      return { role: 'user', content: toContent(entry.content) };
    case 'tool': {
      const content = toContent([{ type: 'text', text: entry.content }, ...(entry.images ?? [])]);
      return {
        role: 'tool',
        tool_call_id: entry.callId,
        name: entry.name,
        content,
        ...(entry.isError && { is_error: true }),
      };
    }
    case 'assistant': {
      const tool_calls = toCalls(entry);
      const holdsMore = entry.content.some((part) => part.type === 'reasoning' || part.opaque);
      return {
        role: 'assistant',
        content: textOf(entry) || null,
        ...(tool_calls.length > 0 && { tool_calls }),
        ...(holdsMore && { original: entry }),
      };
    }
  }
}

function toCalls(entry: AssistantEntry): NonNullable<Message['tool_calls']> {
  return callsOf(entry).map(({ id, name, arguments: args }) => ({
    id,
    type: 'function',
    function: { name, arguments: JSON.stringify(args) },
  }));
}

function toContent(parts: readonly Part[]): Message['content'] {
  if (parts.every((part) => part.type === 'text')) return textOf({ role: 'user', content: parts });
  return parts.map((part): ContentPart => {
    if (part.type === 'text') return { type: 'text', text: part.text };
    if (part.type === 'file') {
      const { type: _, ...file } = part.source;
      return { type: 'file', file: { ...file, name: part.name } };
    }
    const { source, detail } = part;
    if (source.type === 'file') return { type: 'image_file', image_file: { path: source.path, detail } };
    if (source.type === 'url') return { type: 'image_url', image_url: { url: source.url, detail } };
    return { type: 'image_data', image_data: { data: source.data, mimeType: source.mimeType, detail } };
  });
}
