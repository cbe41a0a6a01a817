import type { Stats } from 'node:fs';
import { stat } from 'node:fs/promises';
import { basename, isAbsolute, relative, sep } from 'node:path';
import { fault, type Workspace } from 'toolpack-runtime/plugin';
import { suggestPaths } from './near-paths.js';

/** A path that has passed confinement. */
export interface Place {
  /** Absolute, with symlinks resolved. */
  readonly real: string;
  /** As messages name it. */
  readonly name: string;
  /** Where to look for what was meant, if it is missing. */
  readonly root?: string;
}

export async function locate(
  workspace: Workspace,
  path: string,
  options?: Parameters<Workspace['resolve']>[1],
): Promise<Place> {
  // Taken literally it would make a folder called ~, and a careless `rm -r ~` would follow.
  if (/^~([\\/]|$)/.test(path)) throw new Error(`${path}: "~" is not expanded. Give the full path.`);
  const { root } = workspace;
  try {
    return { real: await workspace.resolve(path, options), name: path, root };
  } catch (error) {
    if (errorCode(error) !== 'PATH_OUTSIDE_WORKSPACE' || !isAbsolute(path) || contains(root, path)) throw error;
    // A model has usually made such a path up, and cannot change a setting.
    const advice =
      (await suggestPaths(root, path)) ||
      ` Give a path from there, such as "${basename(path) || '.'}". Only the user can allow others (security.allowedPaths).`;
    throw fault('PATH_OUTSIDE_WORKSPACE', `${path} is outside the workspace, ${root}.${advice}`);
  }
}

export const locateToWrite = (workspace: Workspace, path: string): Promise<Place> =>
  locate(workspace, path, { forWriting: true });

export function contains(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way !== '..' && !way.startsWith(`..${sep}`) && !isAbsolute(way);
}

/** `path` as results show it: from `root` if it lies there, and with forward slashes. */
export function shownFrom(root: string, path: string): string {
  return (contains(root, path) ? relative(root, path) : path).replaceAll(sep, '/');
}

export function errorCode(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code;
}

/** For `catch`: a missing path gives nothing, and any other failure stays one. */
export function ifMissing(error: unknown): undefined {
  if (errorCode(error) === 'ENOENT' || errorCode(error) === 'ENOTDIR') return undefined;
  throw error;
}

export async function existing(
  { real, name, root }: Place,
  look: (path: string) => Promise<Stats> = stat,
): Promise<Stats> {
  const stats = await look(real).catch(ifMissing);
  if (!stats) throw new Error(`${name} does not exist.${root ? await suggestPaths(root, name) : ''}`);
  return stats;
}

/** Refuses pipes and devices too, since opening one can wait for ever. */
export async function existingFile(place: Place): Promise<Stats> {
  const stats = await existing(place);
  if (!stats.isFile()) throw new Error(`${place.name} is ${stats.isDirectory() ? 'a folder' : 'not a regular file'}.`);
  return stats;
}

/** Resolving drops a final slash, which would leave a file where a folder was meant. */
export function mustNameFile({ name }: Place): void {
  if (name.endsWith('/') || name.endsWith(sep)) throw new Error(`${name} names a folder. Add the name of the file.`);
}

/** Refuses a place that holds, or is named like, anything but a file. */
export async function mustSuitFile(place: Place): Promise<void> {
  mustNameFile(place);
  if (await stat(place.real).catch(ifMissing)) await existingFile(place);
}

export async function locateFolder(workspace: Workspace, path = '.'): Promise<Place> {
  const place = await locate(workspace, path);
  if (!(await existing(place)).isDirectory()) throw new Error(`${path} is not a folder.`);
  return place;
}
