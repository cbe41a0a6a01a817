import type { AssistantEntry, Entry, ImagePart, ToolEntry } from 'toolpack-runtime/plugin';
import { callsOf, textOf } from 'toolpack-runtime/plugin';
import type { AskInput, AssistantMessage, Attachment, ExecuteToolResult, Message, ToolResult } from './types.js';

export const base64Of = ({ data }: Attachment): string =>
  typeof data === 'string' ? data : Buffer.from(data).toString('base64');

const toImage = (attachment: Attachment): ImagePart => ({
  type: 'image',
  source: { type: 'data', data: base64Of(attachment), mimeType: attachment.mimeType },
});

export function toEntries(messages: readonly Message[]): Entry[] {
  const toolNames = new Map<string, string>();
  return messages.flatMap((message): Entry[] => {
    const text = message.content ? [{ type: 'text', text: message.content } as const] : [];
    if (message.role === 'assistant') {
      const { original, toolCalls = [] } = message;
      for (const { id, name } of toolCalls) toolNames.set(id, name);
      const calls = toolCalls.map((call) => ({ ...call, type: 'tool_call' }) as const);
      const signed = original ? callsOf(original) : [];
      if (!original || textOf(original) !== (message.content ?? '') || signed.length !== calls.length)
        return [{ role: 'assistant', content: [...text, ...calls] }];
      // The original has the reasoning and the signatures. The message has the calls as they are now.
      const content = original.content.map((part) =>
        part.type === 'tool_call' ? { ...part, ...calls[signed.indexOf(part)] } : part,
      );
      return [{ ...original, content }];
    }
    const results = (message.toolResults ?? []).map(
      ({ toolCallId: callId, content, isError = false, attachments }): Entry => {
        return {
          role: 'tool',
          callId,
          name: toolNames.get(callId) ?? '',
          content,
          isError,
          images: attachments?.map(toImage),
        };
      },
    );
    const content = [...text, ...(message.attachments ?? []).map(toImage)];
    return content.length > 0 ? [...results, { role: 'user', content }] : results;
  });
}

export function toAssistantMessage(
  entry: AssistantEntry,
  facts: Pick<AssistantMessage, 'usage' | 'took'>,
): AssistantMessage {
  const content = textOf(entry);
  const thinking = entry.content.map((part) => (part.type === 'reasoning' ? part.text : '')).join('');
  const toolCalls = callsOf(entry).map(({ id, name, arguments: args }) => ({ id, name, arguments: args }));
  return {
    role: 'assistant',
    ...(content && { content }),
    ...(toolCalls.length > 0 && { toolCalls }),
    ...(thinking && { thinking }),
    ...{ ...facts, provider: entry.provider ?? '', model: entry.model ?? '', timestamp: new Date() },
    ...(entry.content.some((part) => part.type === 'reasoning' || part.opaque) && { original: entry }),
  };
}

export function fromToolEntry({ callId, content, isError, images = [] }: Omit<ToolEntry, 'role' | 'name'>): ToolResult {
  const attachments = images.flatMap(({ source }): Attachment[] =>
    source.type === 'data' ? [{ type: 'image', data: source.data, mimeType: source.mimeType }] : [],
  );
  return { toolCallId: callId, content, ...(isError && { isError }), ...(attachments.length > 0 && { attachments }) };
}

const MODEL_VIEW = Symbol('What the executor would show a model');
type ModelView = Pick<ToolEntry, 'content' | 'images'>;

/** Not enumerable, so that a copy with a `result` of its own is sent as that. */
export const withModelView = (executed: ExecuteToolResult, view: ModelView): ExecuteToolResult =>
  Object.defineProperty(executed, MODEL_VIEW, { value: view });

/** What `executeTool` gave, in the form that `ask` takes. */
export function toToolResult(executed: ExecuteToolResult): ToolResult {
  const { toolCallId } = executed;
  if (!executed.success) return { toolCallId, content: executed.error.message, isError: true };
  // Unlike `result`, this is cut to size, has no keys in it, and keeps its images.
  if (MODEL_VIEW in executed)
    return fromToolEntry({ callId: toolCallId, isError: false, ...(executed[MODEL_VIEW] as ModelView) });
  return {
    toolCallId,
    content: typeof executed.result === 'string' ? executed.result : (JSON.stringify(executed.result) ?? ''),
  };
}

/** `toToolResult` for each. */
export const toToolResults = (executed: readonly ExecuteToolResult[]): ToolResult[] => executed.map(toToolResult);

/** The results of `context.executeTools`, as the input of the next `ask`. */
export const toAskInput = (executed: readonly ExecuteToolResult[]): AskInput => ({
  toolResults: toToolResults(executed),
});
