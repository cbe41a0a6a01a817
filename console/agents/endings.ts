import type { Conversation, TurnSummary } from '../../sdk/agents/portable.js';
import type { AgentRecord } from '../shared/use-record.js';

/** How each turn ended, by the index of the first conversation that comes after it. */
export function endingsOf(
  conversations: readonly Conversation[],
  { messages, turns, isQuiet }: AgentRecord,
  isBusy: boolean,
): Map<number, TurnSummary> {
  const turnIds = messages.flatMap(({ role, turnId }) => (role === 'user' ? turnId : []));
  const starts = conversations.flatMap(({ role }, index) => (role === 'user' ? index : []));
  const ended = new Map(turns.map((turn) => [turn.turnId, turn]));
  const endings = new Map<number, TurnSummary>();
  for (const [nth, turnId] of turnIds.slice(0, starts.length).entries()) {
    // A steering message belongs to the turn before it.
    if (turnIds[nth + 1] === turnId) continue;
    // A turn that neither runs nor has an end went with its process.
    const turn = ended.get(turnId) ?? (isQuiet && !isBusy ? { turnId, status: 'interrupted' } : undefined);
    if (turn) endings.set(starts[nth + 1] ?? conversations.length, turn);
  }
  return endings;
}
