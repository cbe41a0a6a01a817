import { type Family, wantsBuiltInTools } from './family.js';

const packs: Family['catalogue'] = {};

export const workspaceTools: Family = {
  catalogue: packs,
  defaults: (config) => (wantsBuiltInTools(config) ? Object.keys(packs) : []),
};
