import { basename, dirname, join, resolve } from 'node:path';
import { definePlugin, fault, options, type Scope, type Workspace } from 'toolpack-runtime/plugin';
import { contains, realPlace } from '../shared/paths.js';
import { workspaceSettings } from './settings.js';

export default definePlugin({
  manifest: {
    name: 'workspace',
    version: '1.1.0',
    apiVersion: 1,
    description: "Keeps file tools inside the session's workspace",
    configSchema: options(workspaceSettings),
  },
  setup(ctx, { allowedPaths = [] }) {
    const { cwd } = ctx.use('host');
    const allowed = allowedPaths.map((path) => resolve(cwd, path));
    ctx.provideScoped('workspace', (use) => confinedTo(use('session').workspaceRoot, allowed, ctx.call));
  },
});

function confinedTo(root: string, allowed: readonly string[], call: Scope['call']): Workspace {
  const workspace: Workspace = {
    root,
    async resolve(path, { followLast = true, forWriting = false } = {}) {
      const given = resolve(root, path);
      const real = followLast ? await realPlace(given) : join(await realPlace(dirname(given)), basename(given));
      const folders = await Promise.all([root, ...allowed].map((folder) => realPlace(folder)));
      if (!folders.some((folder) => contains(folder, real))) {
        throw fault(
          'PATH_OUTSIDE_WORKSPACE',
          `${path} is outside the workspace, ${root}. To allow it, add it to security.allowedPaths.`,
        );
      }
      await call('pathGuard', { path, real, forWriting, workspace });
      return real;
    },
  };
  return workspace;
}
