import { cp, lstat, mkdir, readdir, rename, rm, rmdir, unlink } from 'node:fs/promises';
import { dirname } from 'node:path';
import { flag, object, text, type Workspace } from 'toolpack-runtime/plugin';
import { withFoldersFor } from '../shared/changes.js';
import { whileLocked } from '../shared/locks.js';
import { tool } from '../shared/pack.js';
import { contains, errorCode, existing, ifMissing, locate, mustNameFile, type Place } from '../shared/places.js';

const ITSELF = { followLast: false, forWriting: true };

/** Something to delete or move. A symlink stands for itself, and the workspace must stay where it is. */
async function removable(workspace: Workspace, path: string): Promise<Place & { isFolder: boolean }> {
  const place = await locate(workspace, path, { followLast: false });
  if ([workspace.root, await workspace.resolve('.')].some((root) => contains(place.real, root))) {
    throw new Error(`${path} is or holds the workspace root, which is never deleted or moved.`);
  }
  await workspace.resolve(path, ITSELF);
  const isFolder = (await existing(place, lstat)).isDirectory();
  if (isFolder) {
    await workspace.resolve(dirname(place.real)).catch(() => {
      throw new Error(`${path} is a root in security.allowedPaths, which is never deleted or moved.`);
    });
  }
  return { ...place, isFolder };
}

async function destination(workspace: Workspace, path: string, source: Place): Promise<Place> {
  const place = await locate(workspace, path, ITSELF);
  if (!(await existing(source, lstat)).isDirectory()) mustNameFile(place);
  if (contains(source.real, place.real)) throw new Error(`${path} is ${source.name} itself, or inside it.`);
  return place;
}

async function mustBeFree(target: Place, moved?: Place): Promise<void> {
  const taken = await lstat(target.real).catch(ifMissing);
  if (!taken) return;
  // Where names ignore letter case, a file is in its own way when only the case changes.
  const isItself =
    target.real.toLowerCase() === moved?.real.toLowerCase() && taken.ino === (await lstat(moved.real)).ino;
  if (!isItself) throw new Error(`${target.name} already exists. Delete it first, or give the full new path.`);
}

/** Copies to a free path, and leaves nothing there if it fails. */
async function copyTree(workspace: Workspace, source: Place, target: Place, signal: AbortSignal): Promise<void> {
  const filter = async (from: string, to: string): Promise<boolean> => {
    signal.throwIfAborted();
    await Promise.all([workspace.resolve(from, { followLast: false }), workspace.resolve(to, ITSELF)]);
    return true;
  };
  try {
    await cp(source.real, target.real, { recursive: true, verbatimSymlinks: true, preserveTimestamps: true, filter });
  } catch (error) {
    await rm(target.real, { recursive: true, force: true });
    throw error;
  }
}

export const createDir = tool({
  name: 'fs.create_dir',
  description: 'Create a folder. One that already exists is left as it is.',
  effects: ['write'],
  parameters: object({ path: text('The folder') }, { recursive: flag('Create missing parents', { default: true }) }),
  async execute({ path, recursive }, { workspace, signal }) {
    const { real } = await locate(workspace, path);
    const present = await lstat(real).catch(ifMissing);
    if (present?.isDirectory()) return `${path} already exists`;
    if (present) throw new Error(`${path} is a file.`);
    await workspace.resolve(path, { forWriting: true });
    if (!recursive) await existing({ real: dirname(real), name: `The parent of ${path}` });
    signal.throwIfAborted();
    await mkdir(real, { recursive: true });
    return `Created ${path}`;
  },
});

export const move = tool({
  name: 'fs.move',
  description: 'Rename or move a file or folder.',
  effects: ['write'],
  core: ['path', 'new_path'],
  parameters: object({ path: text('What to move'), new_path: text('Its full new path') }),
  async execute({ path, new_path }, { workspace, signal }) {
    const source = await removable(workspace, path);
    const target = await destination(workspace, new_path, source);
    const relocate = async (): Promise<void> => {
      await mustBeFree(target, source);
      await rename(source.real, target.real).catch(async (error: unknown) => {
        if (errorCode(error) !== 'EXDEV') throw error;
        await copyTree(workspace, source, target, signal);
        await rm(source.real, { recursive: true });
      });
    };
    await withFoldersFor([target.real], () => whileLocked([source.real, target.real], signal, relocate));
    return `Moved ${path} to ${new_path}`;
  },
});

export const copy = tool({
  name: 'fs.copy',
  description: 'Copy a file or folder. Fails if the destination exists.',
  effects: ['write'],
  parameters: object({ path: text('What to copy'), new_path: text('The full path of the copy') }),
  async execute({ path, new_path }, { workspace, signal }) {
    const source = await locate(workspace, path);
    const target = await destination(workspace, new_path, source);
    const duplicate = async (): Promise<void> => {
      await mustBeFree(target);
      await copyTree(workspace, source, target, signal);
    };
    await withFoldersFor([target.real], () => whileLocked([target.real], signal, duplicate));
    return `Copied ${path} to ${new_path}`;
  },
});

export const deleteFile = tool({
  name: 'fs.delete_file',
  description: 'Delete a file, or a symlink without what it points to.',
  effects: ['write'],
  parameters: object({ path: text('The file') }),
  async execute({ path }, { workspace, signal }) {
    const { real, isFolder } = await removable(workspace, path);
    if (isFolder) throw new Error(`${path} is a folder. Use fs_delete_dir.`);
    await whileLocked([real], signal, () => unlink(real));
    return `Deleted ${path}`;
  },
});

export const deleteDir = tool({
  name: 'fs.delete_dir',
  description: 'Delete a folder. The workspace root cannot be deleted.',
  effects: ['write'],
  parameters: object({ path: text('The folder') }, { force: flag('Also delete all that it holds', { default: true }) }),
  async execute({ path, force }, { workspace, signal }) {
    const { real, isFolder } = await removable(workspace, path);
    if (!isFolder) throw new Error(`${path} is not a folder. Use fs_delete_file.`);
    signal.throwIfAborted();
    if (force) await rm(real, { recursive: true });
    else if ((await readdir(real)).length === 0) await rmdir(real);
    else throw new Error(`${path} is not empty. Pass force to delete all that it holds.`);
    return `Deleted ${path}`;
  },
});
