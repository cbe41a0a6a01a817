import { randomUUID } from 'node:crypto';
import { AbortError, fault, onAbort, SDKError } from 'toolpack-runtime/plugin';
import { assertStorable, splitContext } from '../../shared/context.js';
import { fromErrorData, notFound } from '../../shared/errors.js';
import { toUserEntry } from '../../shared/messages.js';
import type { AgentIds, AgentInfo } from '../../shared/records.js';
import type { RpcResults } from '../../shared/rpc.js';
import type { EndRecord, RecordBody } from '../../shared/store.js';
import { withFilesRead } from '../attachments.js';
import { missingFrom, notGivenAgain } from '../live-context.js';
import type { CachedSession } from '../session-cache.js';
import type { Call, Handlers } from './handlers.js';
import { marksFor } from './intents.js';
import { carryOn, keepLiveContext, liveAmong, parkedTurns } from './parked.js';
import { runImage } from './run-image.js';

export const turnMethods = {
  async 'message.send'(
    { content, messageId: turnId = `msg_${randomUUID()}`, declineApprovals, compact, intent, ...address },
    call,
  ) {
    const { kernel, cache, config, grant } = call;
    const given = toUserEntry(content);
    const { stored, live } = splitContext(grant.context);
    if (kernel.use('dispatcher').work) assertStorable(live, "a cluster's workers");
    const { lifecycle, ...agent } = await recipientOf(address, call);
    const { agentId, sessionId } = agent;
    await call.connection.follow(agent);

    const answer = async (cached: CachedSession): Promise<RpcResults['message.send']> => {
      const { dispatched } = await cached.exclusively(async () => {
        const conversation = await cached.read();
        const parked = parkedTurns(conversation, sessionId, call);
        // A message that is known already was sent again after a lost connection.
        if (!conversation.open.has(turnId) && !conversation.isOver(turnId)) {
          if (lifecycle !== 'running')
            throw new SDKError(`The agent "${agentId}" is stopped. Create it again.`, 'AGENT_STOPPED', 409);
          const ahead = liveAmong(conversation, sessionId, call).length;
          if (ahead >= config.maxWaitingMessages) {
            const problem = `"${agentId}" has ${config.maxWaitingMessages} messages to answer (agents.maxWaitingMessages).`;
            throw new SDKError(problem, 'LIMIT_EXCEEDED', 429);
          }
          const entry = await withFilesRead(given, agent.containerId, call);
          const names = Object.keys(live);
          const marks = {
            ...(names.length > 0 && { live: names }),
            ...(declineApprovals && { declinesApprovals: true }),
            ...(compact !== undefined && { compact }),
            ...marksFor(intent, conversation, ahead > 0, call),
          };
          await append(call, sessionId, turnId, { type: 'queued', entry, context: stored, ...marks });
        }
        if (conversation.isOver(turnId)) return {};
        carryOn(parked, agent, cached, call);
        keepLiveContext(cached, turnId, live);
        return { dispatched: kernel.use('dispatcher').dispatch(agent, turnId) };
      });
      call.letOthersBegin();
      await dispatched;
      const { error, undone } = (await endOf(call, sessionId, turnId)) ?? {};
      cached.liveContexts.delete(turnId);
      if (error) throw fromErrorData(error);
      return { agentId, ...(undone && { undone }) };
    };
    return call.turnLimit.during(agent, () => cache.use(sessionId, answer));
  },

  async 'agent.interrupt'({ agentId, turnId }, call) {
    const { lifecycle, ...agent } = await call.granted.agent(agentId);
    const live = await liveTurns(call, agent.sessionId);
    await interrupt(call, agent, turnId === undefined ? live.slice(0, 1) : live.filter((id) => id === turnId));
    return { agentId };
  },

  async 'approval.answer'({ agentId, ...decision }, call) {
    const { lifecycle, ...agent } = await call.granted.agent(agentId);
    const { sessionId } = agent;
    const { approvalId } = decision;
    await call.connection.follow(agent);
    await call.cache.use(sessionId, (cached) =>
      cached.exclusively(async () => {
        const conversation = await cached.read();
        const { questions, approvals, open } = conversation;
        const [turnId = ''] = liveAmong(conversation, sessionId, call);
        if (!open.get(turnId)?.starts || !questions.has(approvalId)) throw notFound('open question', approvalId);
        const isOpen = approvals.some((approval) => approval.approvalId === approvalId);
        const parked = parkedTurns(conversation, sessionId, call);
        if (parked[0]) {
          const missing = decision.approved && missingFrom(call.grant.context ?? {}, parked[0]);
          if (missing) throw notGivenAgain(missing);
          // Should another process on this store still be waiting, it must not act on the answer too.
          await call.store.claim(sessionId);
        }
        if (isOpen) await append(call, sessionId, turnId, { type: 'answered', ...decision });
        // Also for an answer that is sent again, since the process may have ended just after storing it.
        carryOn(parked, agent, cached, call);
        // Another process may have answered at the same time, and the first in the log holds.
        const held = (await cached.read()).questions.get(approvalId)?.decision ?? decision;
        if (!isOpen || held.approved !== decision.approved) throw notFound('open question', approvalId);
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

export async function liveTurns(call: Call, sessionId: string): Promise<string[]> {
  return liveAmong(await call.cache.read(sessionId), sessionId, call);
}

/** Resolves when the turns have ended. */
export async function interrupt(call: Call, agent: AgentIds, turnIds: readonly string[]): Promise<void> {
  const { sessionId } = agent;
  if (turnIds.length === 0) return;
  // Last first, so that no waiting turn slips in behind the one before it.
  for (const turnId of turnIds.toReversed()) await append(call, sessionId, turnId, { type: 'interrupt' });
  await call.cache.use(sessionId, async (cached) =>
    carryOn(parkedTurns(await cached.read(), sessionId, call), agent, cached, call),
  );
  const dispatched = turnIds.map((turnId) => call.kernel.use('dispatcher').dispatch(agent, turnId));
  call.letOthersBegin();
  await Promise.all(dispatched);
  for (const turnId of turnIds) await endOf(call, agent.sessionId, turnId);
}

/** Resolves once the message's turn has ended and its events are out. One that has steered another has no end of its own. */
async function endOf(call: Call, sessionId: string, turnId: string): Promise<EndRecord | undefined> {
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
      const { ends, steered, open } = await cache.read(sessionId);
      const [end, host] = [ends.get(turnId), steered.get(turnId)];
      if (end || (host && !open.has(host)) || (await store.images({ sessionId })).length === 0) {
        await store.feed.catchUp(sessionId);
        return end;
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
