import { hash } from 'node:crypto';
import { mkdir } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { didYouMean, SDKError } from 'toolpack-runtime/plugin';
import type { ImageRecord } from '../shared/records.js';
import type { Config } from './settings.js';

type Servers = NonNullable<ImageRecord['mcpServers']>;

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

/** How to start an image's MCP servers. Throws if it has one that it may not have. */
export function mcpServersOf(wanted: Servers = {}, { mcpServers: listed = {}, sealed }: Config): Servers {
  const resolved = Object.entries(wanted).map(([name, given]) => {
    const own = Object.hasOwn(listed, name) ? listed[name] : undefined;
    if (!sealed && (given.command || given.url)) return [name, given];
    const fits = Object.entries(given).every(([key, value]) => isDeepStrictEqual(value, Reflect.get(own ?? {}, key)));
    if (own && fits) return [name, own];
    const problem = own
      ? `The MCP server "${name}" can only be named, not changed. Give it as {}.`
      : `The config's "mcpServers" does not list "${name}".${didYouMean(name, Object.keys(listed), { orList: true })}`;
    throw new SDKError(problem, 'FORBIDDEN', 403);
  });
  return Object.fromEntries(resolved);
}
