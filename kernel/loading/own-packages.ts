// How the built package imports the packages that it does not hold. A program's bundler cannot follow these imports, so
// native modules and compilers stay out of its bundle. See scripts/build/late-packages.ts.
import { realpath } from 'node:fs/promises';
import { dirname } from 'node:path';
import { fileURLToPath } from 'node:url';
import { fault } from '../../kit/errors.js';
import { type Exports, importFrom } from './evaluate.js';
import { installCommand } from './install-command.js';
import { installedPackage, packageOf } from './packages.js';

/** What `load` has imported, for the code that had a static import of it. */
export const loaded: Record<string, Exports> = {};

export async function load(...specifiers: string[]): Promise<Exports | undefined> {
  const modules = await Promise.all(specifiers.map(async (specifier) => loaded[specifier] ?? find(specifier)));
  const missing = specifiers.filter((_, index) => !modules[index]).map(packageOf);
  if (missing.includes('toolpack-runtime'))
    throw fault('PLUGIN_PACKAGE_MISSING', `To import ${specifiers}, install the runtime's package beside this bundle.`);
  if (missing.length > 0)
    throw fault('PLUGIN_PACKAGE_MISSING', `A package is missing. Run: ${installCommand(missing)}`);
  return modules[0];
}

async function find(specifier: string): Promise<Exports | undefined> {
  const here = import.meta.url;
  // In a bundle this is the bundle's file, or with Next.js the place of the source.
  const isOwnFile = here.endsWith('/dist/own-packages.js');
  const exports =
    (isOwnFile && (await importHere(specifier))) || (await importNear(dirname(fileURLToPath(here)), specifier));
  if (exports) loaded[specifier] = exports;
  return exports;
}

function importHere(specifier: string): Promise<Exports | undefined> {
  return import(specifier).catch((error: NodeJS.ErrnoException) =>
    String(error.code).endsWith('MODULE_NOT_FOUND') ? undefined : Promise.reject(error),
  );
}

/** Never from the working directory, which may be a project that nobody has trusted. */
async function importNear(dir: string, specifier: string): Promise<Exports | undefined> {
  // pnpm keeps this package's dependencies where only it can see them.
  const own = await installedPackage('toolpack-runtime', dir);
  for (const from of own ? [await realpath(own.folder), dir] : [dir]) {
    if (await installedPackage(packageOf(specifier), from)) return importFrom(from, specifier);
  }
  return undefined;
}
