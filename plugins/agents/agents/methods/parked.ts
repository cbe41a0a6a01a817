import { messageOf, type Session } from 'toolpack-runtime/plugin';
import { splitContext } from '../../shared/context.js';
import type { AgentIds } from '../../shared/records.js';
import type { Conversation, OpenTurn } from '../conversation.js';
import type { CachedSession } from '../session-cache.js';
import type { Call } from './handlers.js';

/** The turns that no process runs, but that are not over: one that was cut short at a question, and those behind it. */
export function parkedTurns({ open, unfinished }: Conversation, sessionId: string, { kernel }: Call): OpenTurn[] {
  const [first] = open.keys();
  if (first === undefined || kernel.use('dispatcher').isLive(sessionId, first)) return [];
  return unfinished.some(({ approval }) => (approval.expiresAt ?? 0) > Date.now()) ? [...open.values()] : [];
}

/** The ids of the turn that is running or parked, and of those that wait. */
export function liveAmong(conversation: Conversation, sessionId: string, call: Call): string[] {
  const turnIds = [...conversation.open.keys()];
  if (parkedTurns(conversation, sessionId, call).length > 0) return turnIds;
  return turnIds.filter((turnId) => call.kernel.use('dispatcher').isLive(sessionId, turnId));
}

/** Has parked turns go on. The live fields of their contexts were lost with their process, so they take the caller's. */
export function carryOn(turns: readonly OpenTurn[], agent: AgentIds, cached: CachedSession, call: Call): void {
  const { kernel, log, grant } = call;
  for (const { turnId } of turns) {
    keepLiveContext(cached, turnId, splitContext(grant.context).live);
    kernel
      .use('dispatcher')
      .dispatch(agent, turnId)
      .catch((error: unknown) => kernel.signal.aborted || log.error(messageOf(error)));
  }
}

export function keepLiveContext({ liveContexts }: CachedSession, turnId: string, live: Session['context']): void {
  if (!liveContexts.has(turnId)) liveContexts.set(turnId, live);
}
