import { definePlugin, options } from 'toolpack-runtime/plugin';
import { ToolExecutor } from './executor.js';
import { executorSettings } from './settings.js';

export default definePlugin({
  manifest: {
    name: 'executor',
    version: '1.0.0',
    apiVersion: 1,
    description: 'Checks and runs tool calls',
    configSchema: options(executorSettings),
  },
  setup(ctx, config) {
    const executor = new ToolExecutor(config, ctx.log);
    ctx.provide('executor', executor);
    ctx.tap('toolExecute', (call) => call.execute(), { stage: Number.MAX_SAFE_INTEGER });
    if (config.enabledTools || config.enabledToolCategories) {
      ctx.tap('toolsPermit', (tools) => tools.filter((tool) => executor.isEnabled(tool)));
    }
  },
});
