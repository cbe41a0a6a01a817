import { type Family, wantsBuiltInTools } from './family.js';

const packs: Family['catalogue'] = {
  'fs-tools': () => import('../../plugins/tools/fs/index.js'),
  'exec-tools': () => import('../../plugins/tools/exec/index.js'),
};

export const workspaceTools: Family = {
  catalogue: packs,
  defaults: (config) => (wantsBuiltInTools(config) ? Object.keys(packs) : []),
};
