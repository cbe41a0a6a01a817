import { hash } from 'node:crypto';
import { mkdir } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import type { Config } from './settings.js';

/** The folder that a container's tools work in. It exists afterwards. */
export async function workspaceOf(containerId: string, root: string, config: Config): Promise<string> {
  const { workspaces = {}, sealed } = config;
  const named = Object.hasOwn(workspaces, containerId) ? workspaces[containerId] : undefined;
  if (named === undefined && !sealed) return root;
  const folder = resolve(root, named ?? join('.toolpack', 'workspaces', folderName(containerId)));
  await mkdir(folder, { recursive: true });
  // Searches stop looking for ignore files at a .git, so the server's own repository hides none of a tenant's files.
  if (named === undefined) await mkdir(join(folder, '..', '.git'), { recursive: true });
  return folder;
}

/** No two ids share a folder, even where file names ignore case, and none can lead out of it. */
function folderName(containerId: string): string {
  if (/^[a-z0-9][a-z0-9_-]{0,63}$/.test(containerId)) return containerId;
  return `${containerId.replace(/[^\w-]/g, '_').slice(0, 40)}.${hash('sha256', containerId).slice(0, 32)}`;
}
