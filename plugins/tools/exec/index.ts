import { definePlugin, flag, options } from 'toolpack-runtime/plugin';
import { inCategory } from '../shared/pack.js';
import { kill, listProcesses, readOutput, runBackground } from './background.js';
import { foregroundTools, outsideTool } from './foreground.js';
import { commandSettings } from './settings.js';

export default definePlugin({
  manifest: {
    name: 'exec-tools',
    version: '1.0.0',
    apiVersion: 1,
    description: 'Runs commands, in the foreground or the background',
    kind: 'tools',
    requires: { workspace: '*', processes: '*', secrets: '*' },
    configSchema: options({ ...commandSettings, offerOutside: flag('Add the tool that leaves the sandbox') }),
  },
  setup(ctx, { commandTimeoutMs, offerOutside }) {
    const tools = [...foregroundTools(commandTimeoutMs), runBackground, readOutput, kill, listProcesses];
    if (offerOutside) tools.push(outsideTool(commandTimeoutMs));
    for (const definition of inCategory('execution', tools)) ctx.add('tools', definition);
  },
});
