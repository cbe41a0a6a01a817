import type { FinishReason, ReplyEnd, ReplyWriter, Source, TokenUsage, ToolNames } from 'toolpack-runtime/plugin';
import { ConnectionError } from 'toolpack-runtime/plugin';
import { sourceOf } from '../../../providers/shared/streams.js';

type Prose = 'text' | 'reasoning';

interface Usage {
  readonly inputTokens: { total?: number; cacheRead?: number; cacheWrite?: number };
  readonly outputTokens: { total?: number; reasoning?: number };
}

/** Those that the runtime has a use for. */
export type StreamPart = { readonly providerMetadata?: object } & (
  | { type: `${Prose}-${'start' | 'delta' | 'end'}`; id: string; delta?: string }
  | { type: 'tool-call'; toolCallId: string; toolName: string; input: string; providerExecuted?: boolean }
  | { type: 'source' }
  | { type: 'finish'; finishReason: { unified: string; raw?: string }; usage: Usage }
  | { type: 'error'; error: unknown }
);

const FINISH_REASONS: Readonly<Record<string, FinishReason>> = {
  length: 'length',
  'content-filter': 'content_filter',
  'tool-calls': 'tool_calls',
  error: 'error',
};

export async function readReply(
  stream: AsyncIterable<StreamPart>,
  reply: ReplyWriter,
  names: ToolNames,
): Promise<ReplyEnd> {
  const sources: Source[] = [];
  // A signature is metadata on any one event of its part, and is known to be final only when the part is over.
  let open: { type: Prose; id: string; metadata?: object } | undefined;
  const close = (): void => {
    if (open?.metadata || open?.type === 'reasoning') reply.seal(open.type, { metadata: open.metadata });
    open = undefined;
  };
  for await (const part of stream) {
    const { providerMetadata: metadata } = part;
    if (part.type === 'error') throw part.error;
    if (part.type === 'source') sources.push(...sourceOf(part));
    else if (part.type === 'tool-call' && !part.providerExecuted) {
      close();
      const call = reply.toolCall(names.fromWire(part.toolName), part.toolCallId);
      call.append(part.input);
      if (metadata) call.attach({ metadata });
    } else if (part.type === 'finish') {
      const { unified, raw } = part.finishReason;
      // This is what a provider makes up for a stream that has only stopped.
      if (unified === 'interrupted' || (unified === 'other' && raw === undefined)) break;
      close();
      return { finishReason: FINISH_REASONS[unified] ?? 'stop', usage: toUsage(part.usage), sources };
    } else if ('id' in part && /^(text|reasoning)-/.test(part.type)) {
      const type = part.type.startsWith('text') ? 'text' : 'reasoning';
      if (open?.type !== type || open.id !== part.id) close();
      open = { type, id: part.id, metadata: metadata ?? open?.metadata };
      reply[type](part.delta ?? '');
      if (part.type.endsWith('-end')) close();
    }
  }
  throw new ConnectionError('The model ended its stream before the reply was complete.');
}

function toUsage({ inputTokens: input, outputTokens: output }: Usage): TokenUsage {
  return {
    inputTokens: input.total ?? 0,
    outputTokens: output.total ?? 0,
    cachedTokens: input.cacheRead,
    cacheWriteTokens: input.cacheWrite,
    reasoningTokens: output.reasoning,
  };
}
