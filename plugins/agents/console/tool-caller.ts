import { randomUUID } from 'node:crypto';
import type { PluginContext, ToolCall } from 'toolpack-runtime/plugin';
import { AbortError, fault, SDKError, STAGE, untilAborted } from 'toolpack-runtime/plugin';
import { type AdminParams, CALLER_PREFIX, type CallResult } from '../shared/admin.js';
import type { RpcCall, RpcResults, StreamEvent } from '../shared/rpc.js';

interface ManualCall {
  readonly call: ToolCall;
  result?: CallResult;
}

/**
 * Makes each call the only turn of a short-lived agent, with no model. So it meets just what a model's call would:
 * the container's workspace, the mode, the policy, questions and interrupts.
 */
export function toolCaller(
  ctx: PluginContext,
): (params: AdminParams<'admin.callTool'>, call: RpcCall) => Promise<CallResult> {
  /** By the id of the agent's image. */
  const manualCalls = new Map<string, ManualCall>();

  ctx.tap(
    'runStrategy',
    async ({ agent }, run) => {
      if (run.parent || !agent?.agentId.startsWith(CALLER_PREFIX)) return undefined;
      const manual = manualCalls.get(agent.imageId);
      if (!manual)
        throw new SDKError('This agent only makes one call, for the console that asked for it.', 'FORBIDDEN', 403);
      manualCalls.delete(agent.imageId);
      const { content, images, isError, duration } = await run.use('executor').execute(run, manual.call);
      manual.result = { content, images, isError, duration };
      return { text: content, finishReason: 'stop' } as const;
    },
    { stage: STAGE.first },
  );

  return async ({ containerId, agentId, name, arguments: args }, { connection, grant, letOthersBegin }) => {
    // A worker knows nothing of this call, and would put the message to its model.
    if (ctx.use('kernel').use('dispatcher').work)
      throw fault('USAGE', 'In a cluster, tools run on the workers. Use "toolpack call" on one of those.');
    let [askedAt, waitedMs] = [0, 0];
    const own = ctx.use('agents').connect(grant, (_method, params) => {
      const { event } = params as StreamEvent;
      if (event.type === 'approval_resolved') waitedMs += event.timestamp - askedAt;
      if (event.type !== 'approval_request') return;
      askedAt = event.timestamp;
      if (connection.grant.admin) connection.notify('admin.question', { agentId, approval: event.data });
    });
    const { record } = (await own.call('image.create', {
      containerId,
      name: `Call of ${name}`,
    })) as RpcResults['image.create'];
    const { imageId, sessionId } = record;
    const manual: ManualCall = { call: { id: `call_${randomUUID()}`, name, arguments: args } };
    manualCalls.set(imageId, manual);
    try {
      await own.call('image.run', { imageId, agentId });
      await own.call('subscribe', { topic: sessionId });
      const ended = own.call('message.send', { agentId, content: `Call ${name}` });
      // Answered once the turn is queued. Only from then on can an interrupt find it.
      void own.call('agent.get', { agentId }).then(letOthersBegin, letOthersBegin);
      await untilAborted(ended, connection.signal);
      if (manual.result) return { ...manual.result, duration: Math.max(manual.result.duration - waitedMs, 0) };
      throw new AbortError();
    } finally {
      manualCalls.delete(imageId);
      await own.call('image.delete', { imageId }).finally(() => own.close());
    }
  };
}
