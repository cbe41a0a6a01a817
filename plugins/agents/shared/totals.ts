import { sumUsage, type TokenUsage } from 'toolpack-runtime/plugin';
import type { AgentMessage, TurnSummary } from './records.js';

/** What a conversation has used. A turn that has no total, as one under way or lost in a crash, counts by its messages. */
export function totalUsage(messages: readonly AgentMessage[], turns: readonly TurnSummary[]): TokenUsage {
  const totals = new Map(turns.flatMap(({ turnId, usage }) => (usage ? [[turnId, usage]] : [])));
  const others = messages.flatMap(
    (message) => (message.role === 'assistant' && !totals.has(message.turnId) && message.usage) || [],
  );
  return sumUsage([...totals.values(), ...others]);
}
