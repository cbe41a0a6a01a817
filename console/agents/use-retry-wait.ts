import { useLayoutEffect, useState } from 'preact/hooks';
import type { AgentX } from '../../sdk/agents/portable.js';
import { moment } from '../shared/format.js';
import { useLoaded } from '../shared/use-async.js';

/** Why the agent waits before it asks its model again, while it does. */
export function useRetryWait(agentx: AgentX, agentId: string, isBusy: boolean): string | undefined {
  const [heard, setHeard] = useState<{ reason?: string }>();
  useLayoutEffect(
    () =>
      agentx.onAny(({ type, data, context }) => {
        if (context.agentId !== agentId) return;
        if (type === 'retry_wait') setHeard({ reason: `Trying again at ${moment(data.until)}: ${data.message}` });
        else setHeard((old) => (old && !old.reason ? old : {}));
      }),
    [agentx, agentId],
  );
  // For a page that is opened in the middle of the wait. An idle agent is spared that reading of its whole log.
  const [turn] =
    useLoaded(() => (isBusy ? agentx.sessions.getTimeline(agentId, 1) : undefined), [agentx, agentId]).value ?? [];
  const { kind, name, duration, detail } = turn?.spans.at(-1) ?? {};
  const isWaiting = kind === 'wait' && name === 'retry' && duration === undefined;
  return heard ? heard.reason : isWaiting ? `Waiting to try again: ${detail}` : undefined;
}
