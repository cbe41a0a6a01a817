import { existsSync, realpathSync } from 'node:fs';
import { mkdir, symlink } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { dirname, join, resolve } from 'node:path';
import { didYouMean, fault } from 'toolpack-runtime/plugin';
import { catalogue } from '../../sdk/built-ins/index.js';
import { readBuiltIn } from '../built-in-source.js';
import { EXIT } from '../exit-codes.js';
import { writeNewFolder } from '../new-folder.js';

const RUNTIME = 'toolpack-runtime';

export async function eject(name: string): Promise<number> {
  if (!Object.hasOwn(catalogue, name)) {
    const hint = didYouMean(name, Object.keys(catalogue).sort(), { orList: true });
    throw fault('USAGE', `There is no built-in plugin or provider "${name}".${hint}`);
  }
  const require = createRequire(import.meta.url);
  const root = dirname(require.resolve(`${RUNTIME}/package.json`));
  const { dependencies, peerDependencies } = require(`${RUNTIME}/package.json`);
  const { files, imports } = await readBuiltIn(root, name);
  const packages = Object.entries<string>({ ...dependencies, ...peerDependencies }).filter(([used]) =>
    [...imports].some((specifier) => `${specifier}/`.startsWith(`${used}/`)),
  );

  const manifest = { private: true, type: 'module', dependencies: Object.fromEntries(packages) };
  files['package.json'] = `${JSON.stringify(manifest, null, 2)}\n`;
  await writeNewFolder(name, files, 'Move it away, or eject in another folder.');
  await lend(name, RUNTIME, root);
  for (const [used] of packages) await lend(name, used, findPackage(used, root));

  process.stdout.write(
    [
      `Wrote ${Object.keys(files).length} files into ./${name}. Start with ${name}/index.ts.`,
      `  npm packages:  ${packages.map(([used, range]) => `${used}@${range}`).join(', ') || 'none'}`,
      `  Try it:        toolpack run --plugin ./${name} "a task"`,
      `  Keep it:       add "./${name}" to "plugins" in toolpack.config.json\n`,
    ].join('\n'),
  );
  return EXIT.ok;
}

/** Links the runtime's own copy of a package into the folder, where the project has none or another. */
async function lend(folder: string, name: string, ours: string | undefined): Promise<void> {
  if (!ours || findPackage(name, folder) === ours) return;
  const link = join(folder, 'node_modules', name);
  await mkdir(dirname(link), { recursive: true });
  await symlink(ours, link, 'junction');
}

function findPackage(name: string, from: string): string | undefined {
  const folders = createRequire(resolve(from, 'index.js')).resolve.paths(name) ?? [];
  const found = folders.map((folder) => join(folder, name)).find((path) => existsSync(path));
  return found && realpathSync(found);
}
