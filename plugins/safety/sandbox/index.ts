import type { ProcessLaunch, Run, Workspace } from 'toolpack-runtime/plugin';
import { definePlugin, oncePer, portableName, STAGE } from 'toolpack-runtime/plugin';
import { listedIn } from '../shared/address-policy.js';
import { OUTSIDE_TOOL, whatWasBlocked } from './explain.js';
import { assertAllowed } from './file-tools.js';
import { type Layout, Rules } from './rules.js';
import { SessionSandbox } from './session-sandbox.js';
import { configSchema } from './settings.js';
import { refuseNewConfigs } from './sweep.js';

export default definePlugin({
  manifest: {
    name: 'sandbox',
    version: '1.0.0',
    apiVersion: 1,
    description: 'Has the operating system confine the processes that tools start',
    // An ejected copy of an earlier version would confine nothing.
    requires: { processes: '^1.1.0', workspace: '^1.1.0', runs: '*' },
    configSchema,
  },
  setup(ctx, config) {
    const kernel = ctx.use('kernel');
    const { workspaceRoot } = ctx.use('runs');
    const { allowedHosts = [], hasTenants } = config;
    // Throws on an entry that it cannot read.
    listedIn(allowedHosts, 'security.sandbox.allowedHosts');
    const rules = new Rules(kernel, { ...ctx.use('host'), workspaceRoot }, config);
    const sandboxOf = ({ session }: Run): SessionSandbox =>
      session.state(
        `sandbox ${allowedHosts}`,
        () => new SessionSandbox(session.workspaceRoot, allowedHosts, ctx.log),
        (sandbox) => sandbox.close(),
      );

    const startAlone: ProcessLaunch['start'] = async (launch, options) => {
      const own = (typeof launch.sandbox === 'object' && launch.sandbox.allowedHosts) || [];
      const sandbox = new SessionSandbox(hasTenants ? undefined : workspaceRoot, [...allowedHosts, ...own], ctx.log);
      const close = (): Promise<void> => sandbox.close().catch((error: Error) => ctx.log.warn(error.message));
      const child = await sandbox
        .start(launch, options, rules)
        .catch((error) => close().then(() => Promise.reject(error)));
      return child.once('exit', close);
    };

    ctx.tap('runPrepare', (settings) => ({ ...settings, isSandboxed: true }));
    ctx.tap(
      'processSpawn',
      (launch, caller) => {
        if (launch.sandbox === false) return undefined;
        if (!('session' in caller)) return { ...launch, start: startAlone };
        return { ...launch, start: (final, options) => sandboxOf(caller).start(final, options, rules) };
      },
      // Last, so that no other tap drops it.
      { stage: Number.MAX_SAFE_INTEGER },
    );

    ctx.tap(
      'toolResult',
      (result, run) => {
        if (!run.tools.find(({ name }) => name === result.name)?.confinable) return undefined;
        const blocked = whatWasBlocked(result.content, sandboxOf(run).takeIncidents(), config);
        if (blocked.length === 0) return undefined;
        const advice = run.tools.some(({ name }) => name === OUTSIDE_TOOL)
          ? `If the task needs it, call ${portableName(OUTSIDE_TOOL)} with the command, and the user will be asked.`
          : 'If the task needs it, tell the user.';
        return { ...result, content: `${result.content}\n[${blocked.join(' ')} ${advice}]` };
      },
      { stage: STAGE.early },
    );

    // A run has one workspace object, so this is worked out once for each run and plugin set.
    const remembering = (): ((workspace: Workspace) => Promise<Layout>) => oncePer(({ root }) => rules.layoutFor(root));
    let layoutOf = remembering();
    ctx.tap('pluginChanged', () => {
      layoutOf = remembering();
    });
    ctx.tap('pathGuard', async (use) => assertAllowed(use, await layoutOf(use.workspace)));

    ctx.tap('configRead', refuseNewConfigs(kernel));
  },
});
