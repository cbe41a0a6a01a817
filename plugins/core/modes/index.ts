import type { ModeConfig, Modes, Run, RunSettings, ToolDefinition } from 'toolpack-runtime/plugin';
import { definePlugin, didYouMean, fault, merge, options, STAGE } from 'toolpack-runtime/plugin';
import { handoffTool, isHandoff, modeAfter } from './handoff.js';
import { ModelChoice } from './model-choice.js';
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
    const hasChanged = (run: Run): boolean => applied.get(run) !== run.settings.mode;
    const models = new ModelChoice();
    const apply = (run: Run, { mode: name, runTools, withoutTools }: RunSettings): RunSettings => {
      const modeConfig = resolve(run, name);
      const mode = modeConfig?.name ?? null;
      applied.set(run, mode);
      const targets = withoutTools ? undefined : modeConfig?.handoffs?.flatMap((to) => resolve(run, to) ?? []);
      const others = runTools?.filter((tool) => !isHandoff(tool));
      if (mode && targets?.length)
        return { mode, modeConfig, runTools: [...(others ?? []), handoffTool(mode, targets)] };
      return others ? { mode, modeConfig, runTools: others } : { mode, modeConfig };
    };
    const handedOver = (run: Run, { modeConfig }: RunSettings): RunSettings | undefined =>
      modeConfig?.handoffs && !run.parent
        ? { mode: modeAfter(run.entries, modeConfig, (name) => resolve(run, name)) }
        : undefined;

    ctx.tap(
      'runPrepare',
      (settings, run) => {
        const own = apply(run, settings);
        return { ...settings, ...own, ...models.atStart(run, own.modeConfig, settings), ...handedOver(run, own) };
      },
      { stage: STAGE.last },
    );
    // After the loop's tap, when the round that was open is complete.
    ctx.tap(
      'runResume',
      (_calls, run) => void (hasChanged(run) || run.configure({ ...handedOver(run, run.settings) })),
      { stage: STAGE.last + 1 },
    );
    // A round's prompt, model and tools change together.
    ctx.tap('toolsPermit', (tools, run) => {
      if (hasChanged(run)) {
        const own = apply(run, run.settings);
        run.configure({ ...own, ...models.onChange(run, own.modeConfig) });
      }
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
