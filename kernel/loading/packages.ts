import { createRequire } from 'node:module';
import { join } from 'node:path';
import { readText } from '../read-text.js';

/** The package that a bare specifier belongs to: `@scope/name/file.js` gives `@scope/name`. */
export function packageOf(specifier: string): string {
  return specifier.split('/', specifier.startsWith('@') ? 2 : 1).join('/');
}

/** The version of a package as seen from `dir`, or `undefined` if it is not installed there. */
export async function installedVersion(name: string, dir: string): Promise<string | undefined> {
  // Read directly, because `exports` may hide package.json from the resolver.
  for (const folder of createRequire(join(dir, 'index.js')).resolve.paths(name) ?? []) {
    const manifest = await readText(join(folder, name, 'package.json'));
    if (manifest !== undefined) return JSON.parse(manifest).version ?? '0.0.0';
  }
  return undefined;
}
