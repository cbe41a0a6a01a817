import type { Plugin } from 'toolpack-runtime/plugin';
import { pack } from '../shared/pack.js';
import { kill, listProcesses, readOutput, runBackground } from './background.js';
import { run, runShell } from './foreground.js';

const plugin: Plugin = pack({
  name: 'exec-tools',
  description: 'Runs commands, in the foreground or the background',
  category: 'execution',
  requires: { workspace: '*', processes: '*', secrets: '*' },
  tools: [run, runShell, runBackground, readOutput, kill, listProcesses],
});
export default plugin;
