import { useLayoutEffect, useMemo, useState } from 'preact/hooks';
import type { TurnSummary } from '../../plugins/agents/shared/records.js';
import type { AgentEvent, AgentMessage, AgentX } from '../../sdk/agents/portable.js';
import { type Loaded, useLoaded } from './use-async.js';

export interface AgentRecord {
  readonly messages: readonly AgentMessage[];
  /** Those that have ended. */
  readonly turns: readonly TurnSummary[];
  /** Whether nothing has happened since it was read. */
  readonly isQuiet: boolean;
}

/** What is stored of an agent's conversation, kept up to date from its events. */
export function useRecord(agentx: AgentX, agentId: string): Loaded<AgentRecord> {
  const { sessions } = agentx;
  const stored = useLoaded(
    () => Promise.all([sessions.getMessages(agentId), sessions.getTurns(agentId)]),
    [sessions, agentId],
  );
  const [heard, setHeard] = useState<readonly AgentEvent[]>([]);
  useLayoutEffect(
    () =>
      agentx.onAny((event) => {
        if (event.context.agentId !== agentId) return;
        if (event.type === 'resync') {
          setHeard([]);
          stored.reload();
        } else if (event.category === 'message' || event.type === 'turn_response')
          setHeard((earlier) => [...earlier, event]);
      }),
    [agentx, agentId, stored.reload],
  );

  const value = useMemo(() => {
    if (!stored.value) return undefined;
    const messages = new Map(stored.value[0].map((message) => [message.id, message]));
    const turns = new Map(stored.value[1].map((turn) => [turn.turnId, turn]));
    for (const { type, data } of heard) {
      if (type === 'turn_response') turns.set(data.turnId, data);
      else {
        const message = data as AgentMessage;
        // A message that was read while it waited takes its place only now.
        if (type === 'user_message') messages.delete(message.id);
        messages.set(message.id, message);
      }
    }
    return { messages: [...messages.values()], turns: [...turns.values()], isQuiet: heard.length === 0 };
  }, [stored.value, heard]);
  return { ...stored, value };
}
