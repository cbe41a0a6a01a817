import { type Family, wantsBuiltInTools } from './family.js';

const packs: Family['catalogue'] = {};

export const integrations: Family = {
  catalogue: packs,
  defaults: (config) => (wantsBuiltInTools(config) ? Object.keys(packs) : []),
};
