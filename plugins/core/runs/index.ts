import { resolve } from 'node:path';
import { definePlugin, messageOf, options, text } from 'toolpack-runtime/plugin';
import { ActiveRun } from './run.js';
import { OpenSession } from './session.js';

export default definePlugin({
  manifest: {
    name: 'runs',
    version: '1.0.0',
    apiVersion: 1,
    description: 'Starts runs and opens sessions',
    configSchema: options({ workspaceRoot: text('The workspace of a session that names none', { default: '.' }) }),
  },
  setup(ctx, config) {
    const kernel = ctx.use('kernel');
    const { cwd } = ctx.use('host');
    const onCleanupError = (error: unknown): void => ctx.log.error(`A session failed to clean up: ${messageOf(error)}`);

    ctx.provide('runs', {
      workspaceRoot: resolve(cwd, config.workspaceRoot),
      async start(session, runOptions) {
        const setup = { lease: kernel.lease({ session }), session, outerSignal: kernel.signal, log: ctx.log };
        return new ActiveRun(setup, runOptions).toEnd();
      },
      openSession: ({ id, workspaceRoot = config.workspaceRoot, context = {} } = {}) =>
        new OpenSession(id, resolve(cwd, workspaceRoot), context, onCleanupError),
    });
  },
});
