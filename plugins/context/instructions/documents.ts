import { isUtf8 } from 'node:buffer';
import { readdir, readFile, realpath, stat } from 'node:fs/promises';
import { isAbsolute, join, relative, sep } from 'node:path';
import type { Workspace } from 'toolpack-runtime/plugin';

const MAX_BYTES = 256 * 1024;

export interface Document {
  /** Absolute, with symlinks resolved. */
  readonly path: string;
  /** With LF line endings. */
  readonly text: string;
  /** What the file itself has. */
  readonly lineEnding: string;
}

export type Confinement = Pick<Workspace, 'resolve'>;

export function contains(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way !== '..' && !way.startsWith(`..${sep}`) && !isAbsolute(way);
}

/** For the part of a repository that lies above the workspace. */
export function confinedTo(top: string): Confinement {
  return {
    async resolve(path) {
      const real = await realpath(path);
      if (contains(await realpath(top), real)) return real;
      throw new Error(`${path} leads out of the repository.`);
    },
  };
}

export async function namesIn(workspace: Confinement, folder: string): Promise<string[]> {
  const path = await workspace.resolve(folder);
  return (await readdir(path).catch(() => [])).sort();
}

/** The Markdown file of that name, in any letter case, in a folder of the workspace. */
export async function readDocument(
  workspace: Confinement,
  folder: string,
  name: string,
): Promise<Document | undefined> {
  const names = await namesIn(workspace, folder);
  const found = names.includes(name) ? name : names.find((other) => other.toLowerCase() === name.toLowerCase());
  if (!found) return undefined;
  // Resolved, so that a link in a cloned repository cannot put a file from outside it into the prompt.
  const path = await workspace.resolve(join(folder, found));
  const stats = await stat(path);
  if (!stats.isFile() || stats.size > MAX_BYTES)
    throw new Error(`${path} must be a file of at most ${MAX_BYTES / 1024} kB.`);
  const bytes = await readFile(path);
  if (!isUtf8(bytes) || bytes.includes(0)) throw new Error(`${path} is not UTF-8 text. Save it as UTF-8.`);
  const text = bytes.toString();
  return { path, text: text.replace(/\r\n?/g, '\n').trim(), lineEnding: text.includes('\r\n') ? '\r\n' : '\n' };
}
