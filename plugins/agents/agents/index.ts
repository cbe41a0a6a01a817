import { definePlugin, STAGE } from 'toolpack-runtime/plugin';
import { RPC_PARAMS, type RpcName } from '../shared/rpc.js';
import { Connection } from './connection.js';
import { firstMessageOf } from './conversation.js';
import { GrantedStore } from './granted-store.js';
import { toMessage } from './messages.js';
import type { Handlers } from './methods/handlers.js';
import { imageMethods } from './methods/images.js';
import { lifecycleMethods } from './methods/lifecycle.js';
import { readingMethods } from './methods/reading.js';
import { reviewMethods } from './methods/review.js';
import { turnMethods } from './methods/turns.js';
import type { AgentServices } from './services.js';
import { SessionCache } from './session-cache.js';
import { configSchema } from './settings.js';
import { runTurn, turnOf } from './turn.js';
import { TurnLimit } from './turn-limit.js';
import { workspaceOf } from './workspace.js';

const handlers: Handlers = {
  ...imageMethods,
  ...lifecycleMethods,
  ...turnMethods,
  ...readingMethods,
  ...reviewMethods,
};

export default definePlugin({
  manifest: {
    name: 'agents',
    version: '1.0.0',
    apiVersion: 1,
    description: 'Serves persistent agents, and runs their turns from the session log',
    requires: { runs: '*', sessions: '*' },
    collections: ['rpcMethods'],
    configSchema,
  },
  setup(ctx, config) {
    const [kernel, store] = [ctx.use('kernel'), ctx.use('store')];
    const services: AgentServices = {
      kernel,
      store,
      config,
      log: ctx.log,
      cache: new SessionCache(store, config.idleMs),
      turnLimit: new TurnLimit(config.maxTurns),
    };
    ctx.defer(() => services.cache.evictAll());

    ctx.provide('agents', {
      workspaceOf: (containerId) => workspaceOf(containerId, kernel.use('runs').workspaceRoot, config),
      async messageOf(sessionId, turnId) {
        const turn = (await services.cache.read(sessionId)).open.get(turnId);
        return turn && toMessage(firstMessageOf(turn));
      },
      connect: (grant, notify) => new Connection(kernel, grant, notify),
      runTurn: (agent, turnId, attempt) => runTurn(services, agent, turnId, attempt),
    });
    for (const name of Object.keys(handlers) as RpcName[]) {
      ctx.add('rpcMethods', {
        name,
        params: RPC_PARAMS[name],
        handle: (params, call) =>
          handlers[name](params, { ...services, ...call, granted: new GrantedStore(store, call.grant) }),
      });
    }

    ctx.tap('entryCommit', (entry, run) => turnOf(run)?.commit(entry, run), { stage: STAGE.first });
    ctx.tap('event', (event, run) => event.type.endsWith('_delta') || turnOf(run)?.hear(event, run));
    ctx.tap('history', (_entries, run) => turnOf(run)?.takeInSteering(run), { stage: Number.MIN_SAFE_INTEGER });
    // Just before the policy, which may no longer ask about a call that is carried on.
    ctx.tap('toolGuard', ({ id }, run) => turnOf(run)?.guard(id, run), { stage: STAGE.last - 1 });
    ctx.tap('toolExecute', ({ id }, run) => turnOf(run)?.noteBeginning(id, run), { stage: Number.MIN_SAFE_INTEGER });
    ctx.tap(
      'approvalAsk',
      (request, run) => {
        if (request.kind !== 'elicitation') return turnOf(run)?.ask(request, run, run.signal);
        // A client can only say yes or no.
        return request.form ? undefined : turnOf(run)?.ask(request, run, request.signal);
      },
      // After every tap that can answer at once.
      { stage: STAGE.last + 1 },
    );
  },
});
