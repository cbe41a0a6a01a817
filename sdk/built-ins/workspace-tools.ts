import { type Family, wantsBuiltInTools } from './family.js';

const load = (name: keyof typeof import('./workspace-packs.js')) => async (): Promise<object> => ({
  default: (await import('./workspace-packs.js'))[name],
});

const packs: Family['catalogue'] = {
  'fs-tools': load('fs'),
  'exec-tools': load('exec'),
  'system-tools': load('system'),
  'git-tools': load('git'),
  'diff-tools': load('diff'),
  'coding-tools': load('coding'),
};

export const workspaceTools: Family = {
  // The lemmy tools do the same jobs under other names, so they load only when listed.
  catalogue: { ...packs, 'lemmy-tools': load('lemmy') },
  defaults: (config) => (wantsBuiltInTools(config) ? Object.keys(packs) : []),
};
