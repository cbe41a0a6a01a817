import { createRequire } from 'node:module';
import { join } from 'node:path';
import { readText } from '../read-text.js';

/** The package that a bare specifier belongs to: `@scope/name/file.js` gives `@scope/name`. */
export function packageOf(specifier: string): string {
  return specifier.split('/', specifier.startsWith('@') ? 2 : 1).join('/');
}

export interface InstalledPackage {
  readonly main?: string;
  readonly folder: string;
  readonly version: string;
  readonly dependencies?: object;
  readonly peerDependencies?: object;
  readonly optionalDependencies?: object;
}

/** A package as seen from `dir`, or `undefined` if it is not installed there. */
export async function installedPackage(name: string, dir: string): Promise<InstalledPackage | undefined> {
  // Read directly, because `exports` may hide package.json from the resolver.
  for (const modules of createRequire(join(dir, 'index.js')).resolve.paths(name) ?? []) {
    const folder = join(modules, name);
    const manifest = await readText(join(folder, 'package.json'));
    if (manifest !== undefined) return { version: '0.0.0', ...JSON.parse(manifest), folder };
  }
  return undefined;
}

export async function installedVersion(name: string, dir: string): Promise<string | undefined> {
  return (await installedPackage(name, dir))?.version;
}

/** Node runs no TypeScript in node_modules, so such a package is read as a local plugin is. It then needs no build step. */
export const isTypeScript = ({ main = '' }: InstalledPackage): boolean => /(?<!\.d)\.[cm]?ts$/.test(main);
