import type { ApprovalRequest } from 'toolpack-runtime/plugin';
import { assistantContentOf, userContentOf } from '../shared/messages.js';
import type { AgentMessage, Approval } from '../shared/records.js';
import type { MessageRecord } from './conversation.js';
import { outlineOf } from './plans.js';

export function toMessage(record: MessageRecord): AgentMessage {
  const { turnId, at: timestamp } = record;
  if (record.type === 'ended') {
    const { message: content, code: errorCode } = record.error;
    return { id: `${turnId}_error`, turnId, timestamp, role: 'error', subtype: 'error', content, errorCode };
  }

  const { id, entry, usage, duration, innerCalls, failure, exitCode } = record;
  const base = { id, turnId, timestamp };
  switch (entry.role) {
    case 'system':
      return { ...base, role: 'user', subtype: 'user', content: entry.content };
    case 'user':
      return { ...base, role: 'user', subtype: 'user', content: userContentOf(entry) };
    case 'assistant': {
      const content = assistantContentOf(entry);
      return { ...base, role: 'assistant', subtype: 'assistant', content, model: entry.model, usage, duration };
    }
    case 'tool': {
      const output = { type: entry.isError ? 'error-text' : 'text', value: entry.content } as const;
      const toolResult = { type: 'tool-result', id: entry.callId, name: entry.name, output } as const;
      return {
        ...base,
        role: 'tool',
        subtype: 'tool-result',
        toolCallId: entry.callId,
        toolResult,
        duration,
        ...(innerCalls && { innerCalls }),
        ...(failure && { failure }),
        ...(exitCode && { exitCode }),
      };
    }
  }
}

export function toApproval(approvalId: string, request: ApprovalRequest): Approval {
  const base = { approvalId, kind: request.kind, question: request.question };
  if (request.kind !== 'tool') return request.plan ? { ...base, plan: outlineOf(request.plan) } : base;
  const { id, name, arguments: args, unparsed: input = args, tool, effects = tool.effects, always, preview } = request;
  return {
    ...base,
    toolCallId: id,
    toolName: name,
    input,
    effects,
    ...(always && { always }),
    ...(preview && { preview }),
  };
}
