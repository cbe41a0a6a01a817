// What runs outside the sandbox later, and so must not be written from inside.
import { existsSync } from 'node:fs';
import { readdir, readFile, stat } from 'node:fs/promises';
import { basename, join, resolve } from 'node:path';
import type { Kernel } from 'toolpack-runtime/plugin';
import { foldersAbove } from '../shared/paths.js';

/** `commondir` would have git take its config and hooks from elsewhere. */
const IN_GIT_FOLDER = ['hooks', 'config', 'config.worktree', 'commondir'];
const IN_HOME = ['.gitconfig', '.config/git', '.profile', '.bashrc', '.bash_profile', '.zshrc', '.zshenv', '.zprofile'];
/** Each costs several mounts, and a command can make any number. */
const MOST_GIT_FOLDERS = 100;
const LARGEST_GIT_CONFIG = 2 ** 20;

export const CONFIG_NAME = /^toolpack\.config\.([cm]?[jt]s|jsonc?|ya?ml)$/i;

export const startUpFilesIn = (home: string): string[] => IN_HOME.map((name) => join(home, name));

/** Where test runners and bundlers write in `node_modules`. No import leads there. */
export const CACHES = ['.cache', '.tmp', '.vite', '.vite-temp'];

/** The runtime's package and those of its plugins, each with the `node_modules` that has it and what it imports. */
export function installedFor(kernel: Kernel, cwd: string): { modules: string; folder: string }[] {
  const sources = kernel.plugins.list().map(({ source }) => source);
  const names = ['toolpack-runtime', ...sources].flatMap((source) => /^(@[^/]+\/)?\w[\w.-]*/.exec(source)?.[0] ?? []);
  return [...new Set(names)].flatMap(
    (name) =>
      [cwd, ...foldersAbove(cwd)]
        .map((above) => ({ modules: join(above, 'node_modules'), folder: join(above, 'node_modules', name) }))
        .find(({ folder }) => existsSync(folder)) ?? [],
  );
}

/** The config, and the code of the plugins. */
export function runtimeFilesOf(kernel: Kernel, cwd: string): string[] {
  const { config, plugins: read, globFolders } = kernel.sources();
  const plugins = kernel.plugins.list();
  const installed = installedFor(kernel, cwd).map(({ folder }) => folder);
  // An agent goes on editing the isolated tools that it loads, and a file that did not load. During start-up none is live yet.
  const fixed = plugins.filter(({ isIsolated, origin }) => !(isIsolated && origin === 'plugins.load'));
  const isFixed = (file: string): boolean => plugins.length === 0 || fixed.some(({ source }) => source === file);
  const code = [...read].flatMap(([source, files]) => (isFixed(source) ? [...files.keys()] : []));
  return [...config.keys(), join(cwd, '.toolpack', 'config'), ...code, ...installed, ...globFolders];
}

/** The hooks and config of the repositories at `root` and directly in it, with those of their submodules and worktrees. */
export async function gitFilesIn(root: string): Promise<string[]> {
  const trees = [root, ...(await foldersIn(root))];
  const marks = basename(root) === '.git' ? [root] : trees.map((tree) => join(tree, '.git')).filter(existsSync);
  const found: string[] = [];
  // It grows while it is walked.
  const queue = [...marks];
  for (const [index, folder] of queue.entries()) {
    if (index >= MOST_GIT_FOLDERS) break;
    if (!(await stat(folder).catch(() => undefined))?.isDirectory()) found.push(folder);
    else if (!marks.includes(folder) && !existsSync(join(folder, 'HEAD'))) queue.push(...(await foldersIn(folder)));
    else {
      found.push(...IN_GIT_FOLDER.map((name) => join(folder, name)), ...(await namedByConfig(folder)));
      queue.push(...(await foldersIn(join(folder, 'modules'))), ...(await foldersIn(join(folder, 'worktrees'))));
    }
  }
  return found;
}

/** Included files, a submodule's pointer to this folder, and hooks that are kept in the working tree, as husky's are. */
async function namedByConfig(gitFolder: string): Promise<string[]> {
  const file = join(gitFolder, 'config');
  const stats = await stat(file).catch(() => undefined);
  const config = stats?.isFile() && stats.size < LARGEST_GIT_CONFIG ? await readFile(file, 'utf8').catch(() => '') : '';
  const settings = [...config.matchAll(/^[ \t]*(hooksPath|path|worktree)[ \t]*=[ \t]*"?([^"\r\n~][^"\r\n]*)/gim)];
  return settings.slice(0, 10).map(([, key = '', value = '']) => {
    if (/^hooksPath$/i.test(key)) return resolve(gitFolder, '..', value.trim().replace(/\/_$/, ''));
    return resolve(gitFolder, value.trim(), /^worktree$/i.test(key) ? '.git' : '');
  });
}

async function foldersIn(folder: string): Promise<string[]> {
  const entries = await readdir(folder, { withFileTypes: true }).catch(() => []);
  return entries
    .filter((entry) => entry.isDirectory())
    .slice(0, 10 * MOST_GIT_FOLDERS)
    .map(({ name }) => join(folder, name));
}
