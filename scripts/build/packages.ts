import { readdir, readFile } from 'node:fs/promises';
import { isBuiltin } from 'node:module';
import { join } from 'node:path';
import type { Metafile, Plugin } from 'esbuild';
import { packageOf } from '../../kernel/loading/packages.js';

/** What a first answer needs. Finding and reading their hundreds of files was most of the cost of starting. */
const BUNDLED = [
  'ajv',
  'awilix',
  'commander',
  'eventsource-parser',
  'fastest-levenshtein',
  'openai',
  'p-limit',
  'semver',
  'tapable',
];

export const otherPackagesStayOut: Plugin = {
  name: 'other-packages-stay-out',
  setup(builder) {
    builder.onResolve({ filter: /^[^./]/ }, ({ path, importer, kind }) => {
      const isInside = kind === 'entry-point' || importer.includes('node_modules') || BUNDLED.includes(packageOf(path));
      return isInside ? undefined : { external: true };
    });
  },
};

/** An ESM import of a built-in module reads all its lazy exports: for node:http, that loads the whole of undici. */
export const lazyBuiltIns: Plugin = {
  name: 'lazy-built-ins',
  setup(builder) {
    // A dynamic import becomes a chunk of its own, and one of CommonJS would have a default export only.
    builder.onResolve({ filter: /^[^./]/ }, ({ path, kind }) =>
      isBuiltin(path) && kind !== 'dynamic-import'
        ? { path: path.replace(/^(node:)?/, 'node:'), namespace: 'built-in' }
        : undefined,
    );
    builder.onLoad({ filter: /./, namespace: 'built-in' }, ({ path }) => ({
      contents: `module.exports = process.getBuiltinModule("${path}");`,
    }));
  },
};

/** The licence of every package that has code in the bundle. */
export async function licencesOf({ inputs }: Metafile): Promise<string> {
  const folders = new Set(
    Object.keys(inputs).flatMap((file) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? []),
  );
  const notices: string[] = [];
  for (const folder of [...folders].sort()) {
    const { name, version } = JSON.parse(await readFile(join(folder, 'package.json'), 'utf8'));
    const licence = (await readdir(folder)).find((file) => /^licen[cs]e/i.test(file));
    if (!licence) throw new Error(`${name} has no licence file, so it cannot be bundled.`);
    notices.push(`${name} ${version}\n\n${await readFile(join(folder, licence), 'utf8')}`);
  }
  return notices.join(`\n${'-'.repeat(80)}\n\n`);
}
