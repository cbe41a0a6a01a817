import { homedir } from 'node:os';
import { resolve } from 'node:path';
import type { Run, RunSettings, Workspace } from 'toolpack-runtime/plugin';
import { cutText, definePlugin, lineageOf, oncePer, STAGE, textOf } from 'toolpack-runtime/plugin';
import { reachOf } from './limits.js';
import type { Recorder } from './recorder.js';
import { CheckpointService } from './service.js';
import { configSchema } from './settings.js';

const LONGEST_REQUEST = 80;

export default definePlugin({
  manifest: {
    name: 'checkpoints',
    version: '1.0.0',
    apiVersion: 1,
    description: 'Keeps what a turn changes in the workspace, so that it can be undone',
    requires: { workers: '*', secrets: '*', workspace: '*' },
    configSchema,
  },
  setup(ctx, config) {
    const { cwd, env } = ctx.use('host');
    const secrets = ctx.use('secrets');
    const path = resolve(
      cwd,
      config.path.replace(/^~(?=\/|$)/, () => env.HOME ?? homedir()),
    );
    const worker = ctx.use('workers').open(new URL('./checkpoints.worker.js', import.meta.url));
    const service = new CheckpointService({ ...config, path }, worker, secrets, ctx.log);
    ctx.provide('checkpoints', service);
    ctx.defer(() => service.close());

    const startOf = oncePer(({ entries }: Run) => ({
      message: entries.findLast(({ role }) => role === 'user'),
      startedAt: Date.now(),
    }));
    const recorders = new WeakMap<Workspace, Recorder>();
    /** The ways to end the run's calls that may write, by id. */
    const callsOf = oncePer((_: Run) => new Map<string, (wasStopped: boolean) => Promise<void>>());

    // Now, since the last message may later be one that steers.
    ctx.tap('runPrepare', (_, run) => void startOf(run));

    // Not around `call.execute`, which would pass over the other taps.
    ctx.tap(
      'toolExecute',
      async (call, run) => {
        const reach = reachOf(call);
        // Nobody could ask to undo a session that has no name.
        if (!reach || !run.session.isNamed || call.context.signal.aborted) return;
        const top = lineageOf(run).at(-1) ?? run;
        const { turnId: id = top.id }: RunSettings & { turnId?: string } = top.settings;
        const { message, startedAt } = startOf(top);
        const request = cutText(secrets.redact(message?.role === 'user' ? textOf(message) : ''), LONGEST_REQUEST);
        const recorder = service.recorderOf(run.session);
        recorders.set(call.context.workspace, recorder);
        callsOf(run).set(call.id, (wasStopped) => recorder.leave(call, wasStopped));
        await recorder.enter(call, { id, request, startedAt, ...reach }, call.context.signal);
      },
      { stage: STAGE.first },
    );

    ctx.tap('pathGuard', ({ workspace, real, forWriting }) => {
      if (forWriting) recorders.get(workspace)?.noteWrite(real);
    });

    // Last, so that the work of a tap that formats files counts too.
    ctx.tap(
      'toolResult',
      ({ id, failure }, run) => callsOf(run).get(id)?.(failure === 'aborted' || failure === 'timeout'),
      {
        stage: STAGE.last,
      },
    );

    ctx.tap('runEnd', (_, run) => Promise.all([...callsOf(run).values()].map((leave) => leave(true))));
  },
});
