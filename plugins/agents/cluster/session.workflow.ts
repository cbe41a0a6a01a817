// Runs in Temporal's sandbox, and is replayed from histories: a change in what it does needs `patched`.
import {
  condition,
  continueAsNew,
  defineSignal,
  proxyActivities,
  setHandler,
  workflowInfo,
} from '@temporalio/workflow';
import { type Activities, TURN_SIGNAL, type TurnRef } from './protocol.js';

/** Has the turns of one session run one after the other. It ends when the session is quiet, and the next message starts it again. */
export async function toolpackSession(waiting: TurnRef[] = []): Promise<void> {
  setHandler(defineSignal<[TurnRef]>(TURN_SIGNAL), (turn) => {
    if (!waiting.some(({ turnId }) => turnId === turn.turnId)) waiting.push(turn);
  });
  while (await condition(() => waiting.length > 0, '1 minute')) {
    const turn = waiting[0] as TurnRef;
    // A turn that fails has still ended. Only one that was cut short is retried, and the log limits how often.
    await proxyActivities<Activities>({
      startToCloseTimeout: '30 days',
      heartbeatTimeout: turn.heartbeatTimeoutMs,
      retry: { initialInterval: 100, maximumInterval: 5000 },
    }).runTurn(turn);
    waiting.shift();
    if (workflowInfo().continueAsNewSuggested) await continueAsNew<typeof toolpackSession>(waiting);
  }
}
