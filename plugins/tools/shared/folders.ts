import type { Dirent, Stats } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';

const MOST_ENTRIES = 10_000;
/** Listed, but entered only when asked for by name. */
const BULKY = new Set(['.git', 'node_modules']);

export type EntryType = 'file' | 'directory' | 'symlink' | 'other';

export interface FolderEntry {
  readonly name: string;
  /** From the folder that was listed. */
  readonly path: string;
  readonly type: EntryType;
  /** 0 for what the listed folder holds itself. */
  readonly level: number;
}

export function typeOf(entry: Dirent | Stats): EntryType {
  if (entry.isSymbolicLink()) return 'symlink';
  if (entry.isDirectory()) return 'directory';
  return entry.isFile() ? 'file' : 'other';
}

/** Marks folders and links as `ls -F` does. */
export function marked(name: string, type: EntryType): string {
  return name + { directory: '/', symlink: '@', file: '', other: '' }[type];
}

/** The entries down to `depth` levels, each folder before what it holds. No folder is entered past `MOST_ENTRIES`. */
export async function listFolder(
  folder: string,
  depth: number,
  signal: AbortSignal,
  mayEnter: (path: string) => boolean = () => true,
): Promise<FolderEntry[]> {
  const entries: FolderEntry[] = [];
  const visit = async (prefix: string, level: number): Promise<void> => {
    signal.throwIfAborted();
    const found = await readdir(join(folder, prefix), { withFileTypes: true }).catch((error: unknown) => {
      if (level === 0) throw error;
      return [];
    });
    for (const entry of found.sort((a, b) => (a.name < b.name ? -1 : 1))) {
      const { name } = entry;
      entries.push({ name, path: prefix + name, type: typeOf(entry), level });
      const enters = entry.isDirectory() && level + 1 < depth && !BULKY.has(name) && entries.length < MOST_ENTRIES;
      if (enters && mayEnter(prefix + name)) await visit(`${prefix}${name}/`, level + 1);
    }
  };
  await visit('', 0);
  return entries;
}
