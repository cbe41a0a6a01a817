import type { Plugin } from 'toolpack-runtime/plugin';
import { pack } from '../shared/pack.js';
import { add, branchCreate, checkout, commit } from './changing.js';
import { blame, branchList, diff, log, status } from './reading.js';

const plugin: Plugin = pack({
  name: 'git-tools',
  description: 'Reads and changes git repositories with the installed git',
  category: 'version-control',
  requires: { workspace: '*', processes: '*', secrets: '*' },
  tools: [status, diff, log, blame, branchList, add, commit, branchCreate, checkout],
});
export default plugin;
