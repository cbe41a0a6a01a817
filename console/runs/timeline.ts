import type { TokenUsage } from 'toolpack-runtime/plugin';
import type { TurnSummary } from '../../plugins/agents/shared/records.js';
import { totalUsage } from '../../plugins/agents/shared/totals.js';
import type { AgentMessage } from '../../sdk/agents/portable.js';

/** A model call or a tool call. */
export interface Span {
  readonly id: string;
  readonly kind: 'model' | 'tool';
  readonly label: string;
  readonly end: number;
  /** Unknown for a call that was cut short. */
  readonly duration?: number;
  readonly usage?: TokenUsage;
  readonly isError?: boolean;
}

export interface Turn {
  readonly id: string;
  readonly request: string;
  readonly start: number;
  readonly end: number;
  readonly spans: readonly Span[];
  readonly usage: TokenUsage;
  readonly failure?: string;
  /** Once it has ended. */
  readonly summary?: TurnSummary;
}

export const startOf = ({ end, duration = 0 }: Span): number => end - duration;

/** Newest first. */
export function turnsOf(messages: readonly AgentMessage[], ended: readonly TurnSummary[]): Turn[] {
  const byTurn = Map.groupBy(messages, ({ turnId }) => turnId);
  const summaries = new Map(ended.map((summary) => [summary.turnId, summary]));
  return [...byTurn].map(([id, own]) => turnOf(id, own, summaries.get(id))).reverse();
}

function turnOf(id: string, messages: readonly AgentMessage[], summary?: TurnSummary): Turn {
  const spans = messages.flatMap(spansOf);
  const times = [...messages.map(({ timestamp }) => timestamp), ...spans.map(startOf)];
  const content = messages.find((message) => message.role === 'user')?.content ?? '';
  return {
    id,
    request:
      typeof content === 'string'
        ? content
        : content.map((part) => (part.type === 'text' ? part.text : '[image]')).join(' '),
    start: Math.min(...times),
    end: Math.max(...times),
    spans,
    usage: totalUsage(messages, summary ? [summary] : []),
    summary,
    failure: messages.find((message) => message.role === 'error')?.content,
  };
}

function spansOf(message: AgentMessage): Span[] {
  const { id, timestamp: end } = message;
  if (message.role === 'assistant')
    return [
      { id, end, kind: 'model', label: message.model || 'model', duration: message.duration, usage: message.usage },
    ];
  if (message.role !== 'tool') return [];
  const { name, output } = message.toolResult;
  return [{ id, end, kind: 'tool', label: name, duration: message.duration, isError: output.type === 'error-text' }];
}
