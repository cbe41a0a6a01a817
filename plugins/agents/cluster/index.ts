import { definePlugin, fault, messageOf } from 'toolpack-runtime/plugin';
import type {} from '../shared/rpc.js';
import { addressOf } from './address.js';
import { TURN_SIGNAL, type TurnRef, WORKFLOW } from './protocol.js';
import { configSchema } from './settings.js';

export default definePlugin({
  manifest: {
    name: 'cluster',
    version: '1.0.0',
    apiVersion: 1,
    description: 'Has Temporal put the turns of each session in order, and run them on any worker',
    requires: { secrets: '*' },
    configSchema,
  },
  async setup(ctx, config) {
    const { Client, Connection } = await import('@temporalio/client');
    const { namespace, taskQueue, heartbeatTimeoutMs } = config;
    const address = await addressOf(config, ctx.use('host'));
    ctx.use('secrets').add(address.apiKey);
    const unavailable = (error: Error): never => {
      const problem = `Temporal at ${address.address} failed: ${messageOf(error.cause ?? error)}`;
      throw fault('CLUSTER_UNAVAILABLE', problem, error);
    };
    const connection = Connection.lazy(address);
    ctx.defer(() => connection.close());
    await connection.ensureConnected().catch(unavailable);
    await connection.workflowService.describeNamespace({ namespace }).catch(unavailable);
    const { workflow } = new Client({ connection, namespace });

    ctx.provide('dispatcher', {
      async dispatch(agent, turnId) {
        const turn: TurnRef = { agent, turnId, heartbeatTimeoutMs };
        const start = { workflowId: agent.sessionId, taskQueue, workflowTaskTimeout: heartbeatTimeoutMs };
        await workflow
          .signalWithStart(WORKFLOW, { ...start, signal: TURN_SIGNAL, signalArgs: [turn] })
          .catch(unavailable);
      },
      isLive: () => true,
      idle: async () => {},
      async work(stop, onReady) {
        const { work } = await import('./worker.js');
        await work(ctx, config, address, stop, onReady);
      },
    });
  },
});
