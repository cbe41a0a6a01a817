import { networkSettings } from '../../schemas/config/integrations.js';
import { type Family, pick, wantsBuiltInTools } from './family.js';

const packs: Family['catalogue'] = {};

export const integrations: Family = {
  catalogue: { network: () => import('../../plugins/network/index.js'), ...packs },
  defaults: (config) => ['network', ...(wantsBuiltInTools(config) ? Object.keys(packs) : [])],
  compile: ({ security }) => [{ section: 'security', use: 'network', config: pick(security, networkSettings) }],
};
