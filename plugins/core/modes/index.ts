import {
  definePlugin,
  didYouMean,
  fault,
  type ModeConfig,
  type Modes,
  merge,
  options,
  STAGE,
  type ToolDefinition,
} from 'toolpack-runtime/plugin';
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

    ctx.tap(
      'runPrepare',
      (settings, run) => {
        const modeConfig = resolve(run, settings.mode);
        return { ...settings, mode: modeConfig?.name ?? null, modeConfig };
      },
      { stage: STAGE.last },
    );
    ctx.tap(
      'toolsPermit',
      (tools, { settings: { modeConfig } }) => modeConfig && tools.filter((tool) => permits(modeConfig, tool)),
    );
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
