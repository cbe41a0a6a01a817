import type { ModeConfig, Modes, Run, RunSettings, ToolDefinition } from 'toolpack-runtime/plugin';
import { definePlugin, didYouMean, fault, merge, options, STAGE } from 'toolpack-runtime/plugin';
import { modesSettings } from './settings.js';

export default definePlugin({
  manifest: {
    name: 'modes',
    version: '1.0.0',
    apiVersion: 1,
    description: 'Gives each run its mode, and holds it to the tools of that mode',
    configSchema: options(modesSettings),
  },
  setup(ctx, { defaultMode, modeOverrides = {} }) {
    const resolve: Modes['resolve'] = (scope, name = defaultMode) => {
      if (name === undefined || name === null) return undefined;
      const modes = scope.items('modes');
      const mode = modes.get(name);
      if (mode) return Object.hasOwn(modeOverrides, name) ? merge(mode, modeOverrides[name]) : mode;
      throw fault('MODE_NOT_FOUND', `There is no mode "${name}".${didYouMean(name, modes.keys(), { orList: true })}`);
    };
    ctx.provide('modes', { resolve });

    // Only a warning, since modes can arrive later.
    ctx.tap('ready', () => {
      const modes = ctx.use('kernel').items('modes');
      for (const name of Object.keys(modeOverrides)) {
        const hint = !modes.has(name) && didYouMean(name, modes.keys());
        if (hint) ctx.log.warn(`modeOverrides names "${name}", but there is no such mode.${hint}`);
      }
    });

    // The mode that a run's `modeConfig` was made from. `run.configure` may have named another since.
    const applied = new WeakMap<Run, RunSettings['mode']>();
    const apply = (run: Run, name: RunSettings['mode']): RunSettings => {
      const modeConfig = resolve(run, name);
      const mode = modeConfig?.name ?? null;
      applied.set(run, mode);
      return { mode, modeConfig };
    };
    const hasChanged = (run: Run): boolean => applied.get(run) !== run.settings.mode;

    ctx.tap('runPrepare', (settings, run) => ({ ...settings, ...apply(run, settings.mode) }), { stage: STAGE.last });
    // A round's prompt and its tools change together.
    ctx.tap('toolsPermit', (tools, run) => {
      if (hasChanged(run)) run.configure(apply(run, run.settings.mode));
      const { modeConfig } = run.settings;
      return modeConfig && tools.filter((tool) => permits(modeConfig, tool));
    });
    // Just before the built-in strategies, for a change that came too late for their first round.
    ctx.tap('runStrategy', (_settings, run) => hasChanged(run) && run.nextRound(), { stage: STAGE.late - 1 });
  },
});

/** Blocks win. What is allowed by name and what is allowed by category add up. */
function permits(mode: ModeConfig, { name, category = '' }: ToolDefinition): boolean {
  if (mode.blockAllTools || mode.blockedTools?.includes(name) || mode.blockedToolCategories?.includes(category))
    return false;
  const { allowedTools = [], allowedToolCategories = [] } = mode;
  if (allowedTools.length + allowedToolCategories.length === 0) return true;
  return allowedTools.includes(name) || allowedToolCategories.includes(category);
}
