import type { ReplyEnd, ReplyWriter, ToolNames } from 'toolpack-runtime/plugin';
import { syntheticId } from '../shared/call-ids.js';
import type { Decoder } from '../shared/streams.js';

interface Line {
  message?: {
    content?: string;
    thinking?: string;
    tool_calls?: { id?: string; function: { name: string; arguments?: object } }[];
  };
  done?: boolean;
  done_reason?: string;
  prompt_eval_count?: number;
  eval_count?: number;
}

export function ollamaDecoder(reply: ReplyWriter, names: ToolNames): Decoder<Line> {
  let hasCalls = false;
  let end: ReplyEnd | undefined;
  return {
    take({ message, done, done_reason, prompt_eval_count: inputTokens = 0, eval_count: outputTokens = 0 }) {
      reply.reasoning(message?.thinking ?? '');
      reply.text(message?.content ?? '');
      for (const { id, function: called } of message?.tool_calls ?? []) {
        hasCalls = true;
        reply
          .toolCall(names.fromWire(called.name), id || syntheticId('ollama'))
          .append(JSON.stringify(called.arguments ?? {}));
      }
      if (!done) return false;
      const finishReason = done_reason === 'length' ? 'length' : hasCalls ? 'tool_calls' : 'stop';
      end = { finishReason, usage: { inputTokens, outputTokens } };
      return true;
    },
    end: () => end,
  };
}
