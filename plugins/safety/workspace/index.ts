import { readlink, realpath } from 'node:fs/promises';
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import { definePlugin, fault, options, type Workspace } from 'toolpack-runtime/plugin';
import { workspaceSettings } from './settings.js';

export default definePlugin({
  manifest: {
    name: 'workspace',
    version: '1.0.0',
    apiVersion: 1,
    description: "Keeps file tools inside the session's workspace",
    configSchema: options(workspaceSettings),
  },
  setup(ctx, { allowedPaths = [] }) {
    const { cwd } = ctx.use('host');
    const allowed = allowedPaths.map((path) => resolve(cwd, path));
    ctx.provideScoped('workspace', (use) => confinedTo(use('session').workspaceRoot, allowed));
  },
});

function confinedTo(root: string, allowed: readonly string[]): Workspace {
  return {
    root,
    async resolve(path, { followLast = true } = {}) {
      const given = resolve(root, path);
      const real = followLast ? await realPlace(given) : join(await realPlace(dirname(given)), basename(given));
      const folders = await Promise.all([root, ...allowed].map((folder) => realPlace(folder)));
      if (folders.some((folder) => contains(folder, real))) return real;
      throw fault(
        'PATH_OUTSIDE_WORKSPACE',
        `${path} is outside the workspace, ${root}. To allow it, add it to security.allowedPaths.`,
      );
    },
  };
}

function contains(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way !== '..' && !way.startsWith(`..${sep}`) && !isAbsolute(way);
}

const MOST_LINKS = 40;

/** Like `realpath`, for a path that need not exist. A dangling link leads to where a write through it would land. */
async function realPlace(path: string, links = 0): Promise<string> {
  try {
    return await realpath(path);
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if ((code !== 'ENOENT' && code !== 'ENOTDIR') || links > MOST_LINKS || dirname(path) === path) throw error;
    const parent = await realPlace(dirname(path), links);
    const place = join(parent, basename(path));
    const target = await readlink(place).catch(() => undefined);
    return target === undefined ? place : realPlace(resolve(parent, target), links + 1);
  }
}
