import { readdir, realpath, stat } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { join, resolve, sep } from 'node:path';
import { messageOf } from '../../kit/errors.js';
import { type Exports, importFrom } from './evaluate.js';
import { type HostedModules, LocalModule } from './local-module.js';
import { type InstalledPackage, installedPackage, isTypeScript, packageOf } from './packages.js';

// Node's module cache is the process's, and so are these two records of what it holds, by folder.
const importedAt = new Map<string, number>();
const heldVersions = new Map<string, string>();

/**
 * Imports a package as it is installed now. Node never imports a file twice, so one that has changed since its first
 * import is read as a local plugin is. The packages that it depends on cannot be read again.
 */
export async function importInstalled(
  specifier: string,
  dir: string,
  hosted: HostedModules,
): Promise<{ exports: Exports; local?: LocalModule }> {
  const installed = (await installedPackage(packageOf(specifier), dir)) as InstalledPackage;
  await assertDependenciesAreCurrent(installed, hosted);
  if (isTypeScript(installed)) return readAsLocal(specifier, dir, hosted);
  const changedAt = await lastChangeIn(installed.folder);
  if (!importedAt.has(installed.folder)) importedAt.set(installed.folder, changedAt);
  if (importedAt.get(installed.folder) === changedAt) return { exports: await importFrom(dir, specifier) };

  await forgetRequired(installed.folder);
  return readAsLocal(specifier, dir, hosted).catch((cause: unknown) => {
    const problem = `Version ${installed.version} cannot take the place of the one that is running without a restart`;
    throw new Error(`${problem}: ${messageOf(cause)}`, { cause });
  });
}

async function readAsLocal(specifier: string, dir: string, hosted: HostedModules): ReturnType<typeof importInstalled> {
  const local = new LocalModule(await entryOf(specifier, dir));
  return { exports: await local.load(hosted), local };
}

/** For the files that a package requires in a way that no bundler can follow, such as its own package.json. */
async function forgetRequired(folder: string): Promise<void> {
  const inside = (await realpath(folder)) + sep;
  const { cache } = createRequire(inside);
  for (const file of Object.keys(cache))
    if (file.startsWith(inside) && !file.includes('node_modules', inside.length)) delete cache[file];
}

async function assertDependenciesAreCurrent(root: InstalledPackage, hosted: HostedModules): Promise<void> {
  const found = new Map([[await realpath(root.folder), root]]);
  for (const [from, { dependencies, peerDependencies, optionalDependencies }] of found) {
    for (const name of Object.keys({ ...dependencies, ...peerDependencies, ...optionalDependencies })) {
      const dependency = Object.hasOwn(hosted, name) ? undefined : await installedPackage(name, from);
      if (!dependency) continue;
      const folder = await realpath(dependency.folder);
      const held = heldVersions.get(folder) ?? dependency.version;
      if (held !== dependency.version)
        throw new Error(`It needs ${name} ${dependency.version}, but this process has loaded ${held}. Restart it.`);
      heldVersions.set(folder, held);
      if (!found.has(folder)) found.set(folder, dependency);
    }
  }
}

/** npm gives every file the same modification time, so this goes by when they were written here. */
async function lastChangeIn(folder: string): Promise<number> {
  const entries = await readdir(folder, { withFileTypes: true });
  const times = await Promise.all(
    entries.map(async (entry) => {
      const path = join(folder, entry.name);
      if (entry.isDirectory()) return /^(node_modules|\..*)$/.test(entry.name) ? 0 : lastChangeIn(path);
      return entry.isFile() && /\.([cm]?[jt]s|json)$/.test(entry.name) ? (await stat(path)).ctimeMs : 0;
    }),
  );
  return times.reduce((latest, time) => Math.max(latest, time), 0);
}

/** Node remembers a package's `exports` too, so esbuild is asked where they lead now. */
async function entryOf(specifier: string, dir: string): Promise<string> {
  const { build } = await import('esbuild');
  const { metafile } = await build({
    stdin: { contents: `export * from ${JSON.stringify(specifier)}`, resolveDir: dir },
    absWorkingDir: dir,
    bundle: true,
    write: false,
    metafile: true,
    platform: 'node',
    conditions: [],
    logLevel: 'silent',
    plugins: [{ name: 'entry-only', setup: (builder) => builder.onLoad({ filter: /./ }, () => ({ contents: '' })) }],
  });
  return resolve(dir, metafile.inputs['<stdin>']?.imports[0]?.path ?? '');
}
