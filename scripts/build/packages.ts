import { readdir, readFile } from 'node:fs/promises';
import { isBuiltin } from 'node:module';
import { isAbsolute, join } from 'node:path';
import { packageOf } from '../../kernel/loading/packages.js';

/**
 * What a first answer needs, whose hundreds of files would be most of the cost of starting, and the small packages that
 * a bundled program with tools of its own needs.
 */
export const BUNDLED: readonly string[] = [
  '@anthropic-ai/sdk',
  '@google/generative-ai',
  'ajv',
  'awilix',
  'commander',
  'cross-spawn',
  'eventsource-parser',
  'fastest-levenshtein',
  'image-meta',
  'jsonc-parser',
  'minisearch',
  'openai',
  'p-limit',
  'partial-json',
  'semver',
  'stemmer',
  'tapable',
];

export const KIT = 'toolpack-runtime/plugin';

/** Whether an import is left for Node to resolve. What a bundled package imports is bundled with it. */
export function staysOut(specifier: string, importer: string | undefined): boolean {
  if (!importer || specifier === KIT || /^[.\0]/.test(specifier) || isAbsolute(specifier)) return false;
  return isBuiltin(specifier) || !(importer.includes('node_modules') || BUNDLED.includes(packageOf(specifier)));
}

/** The licence of every package that one of a bundle's `files` belongs to. */
export async function licencesOf(files: readonly string[]): Promise<string> {
  const folders = new Set(files.flatMap((file) => /^.*node_modules[\\/](@[^\\/]+[\\/])?[^\\/]+/.exec(file)?.[0] ?? []));
  const notices: string[] = [];
  for (const folder of [...folders].sort()) {
    const { name, version } = JSON.parse(await readFile(join(folder, 'package.json'), 'utf8'));
    const licence = (await readdir(folder)).find((file) => /^licen[cs]e/i.test(file));
    if (!licence) throw new Error(`${name} has no licence file, so it cannot be bundled.`);
    notices.push(`${name} ${version}\n\n${await readFile(join(folder, licence), 'utf8')}`);
  }
  return notices.join(`\n${'-'.repeat(80)}\n\n`);
}
