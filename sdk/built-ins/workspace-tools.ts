import { commandSettings } from '../../plugins/tools/exec/settings.js';
import { fileSettings } from '../../plugins/tools/fs/settings.js';
import { type Family, pick, wantsBuiltInTools } from './family.js';

const packs: Family['catalogue'] = {
  'fs-tools': () => import('../../plugins/tools/fs/index.js'),
  'exec-tools': () => import('../../plugins/tools/exec/index.js'),
  'system-tools': () => import('../../plugins/tools/system/index.js'),
  'git-tools': () => import('../../plugins/tools/git/index.js'),
  'diff-tools': () => import('../../plugins/tools/diff/index.js'),
  'coding-tools': () => import('../../plugins/tools/coding/index.js'),
};

export const workspaceTools: Family = {
  // The lemmy tools do the same jobs under other names, so they load only when listed.
  catalogue: {
    ...packs,
    pdf: () => import('../../plugins/tools/pdf/index.js'),
    'lemmy-tools': () => import('../../plugins/tools/lemmy/index.js'),
  },
  defaults: (config) => ['pdf', ...(wantsBuiltInTools(config) ? Object.keys(packs) : [])],
  compile: ({ tools }) => [
    { section: 'tools', use: 'fs-tools', config: pick(tools, fileSettings) },
    { section: 'tools', use: 'git-tools', config: pick(tools, fileSettings) },
    { section: 'tools', use: 'exec-tools', config: pick(tools, commandSettings) },
  ],
};
