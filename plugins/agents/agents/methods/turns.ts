import { randomUUID } from 'node:crypto';
import { AbortError, fault, onAbort, SDKError } from 'toolpack-runtime/plugin';
import { type ErrorData, fromErrorData, notFound } from '../../shared/errors.js';
import { toUserEntry } from '../../shared/messages.js';
import type { AgentIds, AgentInfo } from '../../shared/records.js';
import type { RecordBody } from '../../shared/store.js';
import type { Conversation } from '../conversation.js';
import type { Call, Handlers } from './handlers.js';
import { runImage } from './run-image.js';

export const turnMethods = {
  async 'message.send'({ content, messageId: turnId = `msg_${randomUUID()}`, ...address }, call) {
    const { kernel, cache, config, grant } = call;
    const entry = toUserEntry(content);
    const { lifecycle, ...agent } = await recipientOf(address, call);
    const { agentId, sessionId } = agent;
    await call.connection.follow(agent);

    return cache.use(sessionId, async (cached) => {
      const { dispatched } = await cached.exclusively(async () => {
        const { open, ends } = await cached.read();
        // A message that is known already was sent again after a lost connection.
        if (!open.has(turnId) && !ends.has(turnId)) {
          if (lifecycle !== 'running')
            throw new SDKError(`The agent "${agentId}" is stopped. Create it again.`, 'AGENT_STOPPED', 409);
          if (liveAmong(open, sessionId, call).length >= config.maxWaitingMessages) {
            const problem = `"${agentId}" has ${config.maxWaitingMessages} messages to answer (agents.maxWaitingMessages).`;
            throw new SDKError(problem, 'LIMIT_EXCEEDED', 429);
          }
          await append(call, sessionId, turnId, { type: 'queued', entry, context: grant.context ?? {} });
        }
        return { dispatched: ends.has(turnId) ? undefined : kernel.use('dispatcher').dispatch(agent, turnId) };
      });
      call.letOthersBegin();
      await dispatched;
      const error = await endOf(call, sessionId, turnId);
      if (error) throw fromErrorData(error);
      return { agentId };
    });
  },

  async 'agent.interrupt'({ agentId, turnId }, call) {
    const { lifecycle, ...agent } = await call.granted.agent(agentId);
    const live = await liveTurns(call, agent.sessionId);
    await interrupt(call, agent, turnId === undefined ? live.slice(0, 1) : live.filter((id) => id === turnId));
    return { agentId };
  },

  async 'approval.answer'({ agentId, ...decision }, call) {
    const { sessionId } = await call.granted.agent(agentId);
    const { approvalId } = decision;
    await call.cache.use(sessionId, (cached) =>
      cached.exclusively(async () => {
        const { questions, open } = await cached.read();
        const [turnId] = liveAmong(open, sessionId, call);
        if (!turnId || !open.get(turnId)?.starts || !questions.has(approvalId))
          throw notFound('open question', approvalId);
        await append(call, sessionId, turnId, { type: 'answered', ...decision });
      }),
    );
    return { approvalId };
  },
} satisfies Partial<Handlers>;

async function recipientOf(
  { agentId, imageId }: { agentId?: string; imageId?: string },
  call: Call,
): Promise<AgentInfo> {
  if (agentId !== undefined) return call.granted.agent(agentId);
  if (imageId === undefined) throw fault('PARAMS_INVALID', 'message.send: give an "agentId" or an "imageId".');
  const { reused, ...ids } = await runImage({ imageId }, call);
  return { ...ids, lifecycle: 'running' };
}

/** The ids of the turn that is running and of those that wait. */
export async function liveTurns(call: Call, sessionId: string): Promise<string[]> {
  return liveAmong((await call.cache.read(sessionId)).open, sessionId, call);
}

function liveAmong(open: Conversation['open'], sessionId: string, { kernel }: Call): string[] {
  return [...open.keys()].filter((turnId) => kernel.use('dispatcher').isLive(sessionId, turnId));
}

/** Resolves when the turns have ended. */
export async function interrupt(call: Call, agent: AgentIds, turnIds: readonly string[]): Promise<void> {
  // Last first, so that no waiting turn slips in behind the one before it.
  for (const turnId of turnIds.toReversed()) await append(call, agent.sessionId, turnId, { type: 'interrupt' });
  const dispatched = turnIds.map((turnId) => call.kernel.use('dispatcher').dispatch(agent, turnId));
  call.letOthersBegin();
  await Promise.all(dispatched);
  for (const turnId of turnIds) await endOf(call, agent.sessionId, turnId);
}

/** Resolves once the turn has ended and its events are out, to its error if it failed. */
async function endOf(call: Call, sessionId: string, turnId: string): Promise<ErrorData | undefined> {
  const { store, cache, connection, kernel } = call;
  let wake = (): void => {};
  const { stop } = await store.feed.follow(sessionId, undefined, {
    next: ({ type }) => type === 'turn_response' && wake(),
    skipTo: () => wake(),
  });
  const unlink = [connection.signal, kernel.signal].map((signal) => onAbort(signal, () => wake()));
  try {
    for (;;) {
      const woken = new Promise<void>((resolve) => {
        wake = resolve;
      });
      const end = (await cache.read(sessionId)).ends.get(turnId);
      if (end || (await store.images({ sessionId })).length === 0) {
        await store.feed.catchUp(sessionId);
        return end?.error;
      }
      kernel.signal.throwIfAborted();
      if (connection.signal.aborted) throw new AbortError();
      await woken;
    }
  } finally {
    for (const undo of [stop, ...unlink]) undo();
  }
}

function append({ store }: Call, sessionId: string, turnId: string, body: RecordBody): Promise<void> {
  return store.write(sessionId, { records: [{ ...body, turnId, at: Date.now() }] });
}
