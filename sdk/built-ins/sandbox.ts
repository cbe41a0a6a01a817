import { resolve } from 'node:path';
import { isRecord, type SandboxGrants } from 'toolpack-runtime/plugin';
import type { Family } from './family.js';

export const sandbox: Family = {
  catalogue: { sandbox: () => import('../../plugins/safety/sandbox/index.js') },
  defaults: () => [],

  compile({ security: { sandbox: given, allowedPaths } = {}, dataPath, agents }, dir, isListed) {
    const from = (path: string): string => (/^(~(\/|$)|\$\{)/.test(path) ? path : resolve(dir, path));
    const { allowWrite, denyRead, allowRead, ...others }: SandboxGrants = isRecord(given) ? given : {};
    const enabled = given === undefined ? undefined : given !== false;
    const hasTenants = isListed('server');
    const config = {
      ...others,
      allowWrite: allowWrite?.map(from),
      denyRead: denyRead?.map(from),
      allowRead: allowRead?.map(from),
      allowedPaths: allowedPaths?.map((path) => resolve(dir, path)),
      dataPath: dataPath && !dataPath.includes('://') ? from(dataPath) : undefined,
      workspaces: Object.fromEntries(
        Object.entries(agents?.workspaces ?? {}).map(([id, path]) => [id, resolve(dir, path)]),
      ),
      hasTenants,
    };
    const section = 'security.sandbox';
    return [
      { section, use: 'sandbox', config, enabled },
      // A tenant answers its agent's questions itself.
      { section, use: 'exec-tools', config: { offerOutside: hasTenants ? false : enabled } },
      { section, use: 'coding-tools', config: { confined: hasTenants ? enabled : undefined } },
    ];
  },
};
