import { extname } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Context } from '@temporalio/activity';
import { DefaultLogger, NativeConnection, Runtime, Worker } from '@temporalio/worker';
import { fault, type Kernel, messageOf, onAbort, type PluginContext, SDKError } from 'toolpack-runtime/plugin';
import type { Address } from './address.js';
import type { Activities } from './protocol.js';
import type { Config } from './settings.js';

const HEARTBEATS_PER_TIMEOUT = 5;
/** A frozen worker takes one task for each open poll, and each then has to time out. */
const POLLS = { type: 'simple-maximum', maximum: 1 } as const;

/** Runs turns until `stop`. Those that outlast `drainMs` after that are left for another worker to carry on. */
export async function work(
  ctx: PluginContext,
  config: Config,
  address: Address,
  stop: AbortSignal,
  onReady: () => void,
): Promise<void> {
  const logger = new DefaultLogger('WARN', ({ message, meta }) =>
    ctx.log.warn(meta?.error ? `${message}: ${messageOf(meta.error)}` : message),
  );
  Runtime.install({ logger, shutdownSignals: [] });
  const connection = await NativeConnection.connect(address);
  try {
    const worker = await Worker.create({
      connection,
      namespace: config.namespace,
      taskQueue: config.taskQueue,
      // Temporal compiles TypeScript itself, as an ejected copy needs.
      workflowsPath: fileURLToPath(new URL(`./session.workflow${extname(import.meta.url)}`, import.meta.url)),
      activities: activitiesOf(ctx.use('kernel')),
      maxConcurrentActivityTaskExecutions: config.maxConcurrentTurns,
      activityTaskPollerBehavior: POLLS,
      maxHeartbeatThrottleInterval: config.heartbeatTimeoutMs / HEARTBEATS_PER_TIMEOUT,
      // The default would leave a dead worker's sessions waiting for ten seconds.
      stickyQueueScheduleToStartTimeout: 1000,
      // Temporal takes 0 for no limit.
      shutdownGraceTime: Math.max(config.drainMs, 1),
    });
    onReady();
    await worker.runUntil(new Promise<void>((resolve) => onAbort(stop, resolve)));
  } catch (error) {
    throw fault('CLUSTER_UNAVAILABLE', `The worker failed at ${address.address}: ${messageOf(error)}`, error);
  } finally {
    await connection.close();
  }
}

function activitiesOf(kernel: Kernel): Activities {
  return {
    async runTurn({ agent, turnId, heartbeatTimeoutMs }) {
      const context = Context.current();
      const heartbeat = setInterval(() => context.heartbeat(), heartbeatTimeoutMs / HEARTBEATS_PER_TIMEOUT);
      const lease = kernel.lease();
      // Temporal's own clock ranks the attempts, so that one which wakes up late cannot take the session back.
      const rank = context.info.currentAttemptScheduledTimestampMs;
      try {
        await lease.use('agents').runTurn(agent, turnId, { signal: context.cancellationSignal, rank });
      } catch (error) {
        if (!(error instanceof SDKError && error.code === 'NOT_FOUND')) throw error;
      } finally {
        clearInterval(heartbeat);
        lease.release();
      }
    },
  };
}
