import { definePlugin, options } from 'toolpack-runtime/plugin';
import { inCategory } from '../shared/pack.js';
import { kill, listProcesses, readOutput, runBackground } from './background.js';
import { foregroundTools } from './foreground.js';
import { commandSettings } from './settings.js';

export default definePlugin({
  manifest: {
    name: 'exec-tools',
    version: '1.0.0',
    apiVersion: 1,
    description: 'Runs commands, in the foreground or the background',
    kind: 'tools',
    requires: { workspace: '*', processes: '*', secrets: '*' },
    configSchema: options(commandSettings),
  },
  setup(ctx, { commandTimeoutMs }) {
    const tools = [...foregroundTools(commandTimeoutMs), runBackground, readOutput, kill, listProcesses];
    for (const definition of inCategory('execution', tools)) ctx.add('tools', definition);
  },
});
