import { readlink, realpath } from 'node:fs/promises';
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';

export function contains(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way !== '..' && !way.startsWith(`..${sep}`) && !isAbsolute(way);
}

/** The folders that hold `path`, nearest first. */
export function foldersAbove(path: string): string[] {
  return dirname(path) === path ? [] : [dirname(path), ...foldersAbove(dirname(path))];
}

const MOST_LINKS = 40;

/** Like `realpath`, for a path that need not exist. A dangling link leads to where a write through it would land. */
export async function realPlace(path: string, links = 0): Promise<string> {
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
