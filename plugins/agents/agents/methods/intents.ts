import { callsOf, SDKError } from 'toolpack-runtime/plugin';
import type { ParamsOf } from '../../shared/rpc.js';
import type { QueuedRecord } from '../../shared/store.js';
import { type Conversation, isChore } from '../conversation.js';
import { checkpointsOf } from '../restore.js';
import type { Call } from './handlers.js';

type Intent = ParamsOf<'message.send'>['intent'];

/** What a message that is no ordinary one adds to its record. */
export function marksFor(
  intent: Intent,
  conversation: Conversation,
  isBusy: boolean,
  call: Call,
): Partial<QueuedRecord> {
  if (intent === undefined) return {};
  if (intent === 'steer') return { steers: true };
  if (intent !== 'retry') {
    checkpointsOf(call.kernel);
    return { restore: intent };
  }

  const { history, open, refused, isAnswered } = conversation;
  if (isBusy) throw new SDKError('The agent is answering, so there is nothing to try again.', 'AGENT_CONFLICT', 409);
  const unended = [...open.values()].filter((turn) => !isChore(turn));
  if (refused && unended.length === 0) return { entry: refused };
  const last = unended.findLast(({ starts }) => starts === 0)?.entry ?? history.at(-1);
  if (!last) throw new SDKError('The agent has had no message to try again.', 'AGENT_CONFLICT', 409);
  if (last.role !== 'assistant' || callsOf(last).length > 0) return { isHidden: true };
  // "Try again." would have the model do all of it a second time.
  if (isAnswered && unended.length === 0)
    throw new SDKError('The last message has been answered, so there is nothing to try again.', 'AGENT_CONFLICT', 409);
  // A model cannot answer a reply of its own, so it reads this message too.
  return {};
}
