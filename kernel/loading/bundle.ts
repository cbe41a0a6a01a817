import { isBuiltin } from 'node:module';
import { dirname, resolve, sep } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { BuildFailure, Loader, Message, PluginBuild } from 'esbuild';
import { readText } from '../read-text.js';
import { installedPackage, packageOf } from './packages.js';

/** A package that the bundle expects `require(id)` to return, already imported. */
export interface PackageImport {
  readonly id: string;
  readonly specifier: string;
  readonly importer: string;
}

export interface Bundle {
  readonly code: string;
  readonly imports: readonly PackageImport[];
}

export interface BundleOptions {
  /** The name that the code will be evaluated under. Source map paths are relative to it. */
  readonly outfile: string;
  /** Whether the host supplies this specifier itself. */
  readonly isHosted: (specifier: string) => boolean;
  /** Throws if a local file may not be read. */
  readonly checkFile?: (file: string) => void;
  /** Filled with the text of each local file as it is read, so that a failed build reports its files too. */
  readonly sources: Map<string, string | undefined>;
}

export const CODE_EXTENSIONS = ['.ts', '.mts', '.cts', '.js', '.mjs', '.cjs'];

const PRELOADED = 'preloaded:';
const META = '__fileMeta';

/** Bundles a file with the local files that it imports into strict CommonJS, in memory. Packages stay outside. */
export async function bundle(entry: string, { outfile, isHosted, checkFile, sources }: BundleOptions): Promise<Bundle> {
  const { build } = await import('esbuild');
  const imports: PackageImport[] = [];
  const setup = (builder: PluginBuild): void => {
    keepPackagesOut(builder, isHosted, imports);
    if (checkFile) builder.onLoad({ filter: /./, namespace: 'file' }, ({ path }) => void checkFile(path));
    readLocalFiles(builder, sources);
  };
  const { outputFiles } = await build({
    entryPoints: [entry],
    absWorkingDir: dirname(entry),
    outfile,
    write: false,
    bundle: true,
    format: 'cjs',
    platform: 'node',
    target: `node${process.versions.node}`,
    sourcemap: 'inline',
    sourcesContent: false,
    logLevel: 'silent',
    banner: { js: '"use strict";' },
    define: { 'import.meta': META, __dirname: `${META}.dirname`, __filename: `${META}.filename` },
    plugins: [{ name: 'local-module', setup }],
  }).catch((failure: Partial<BuildFailure>) => {
    if (!failure.errors?.length) throw failure;
    for (const file of failure.errors.flatMap((error) => filesMissedBy(error, dirname(entry))))
      sources.set(file, sources.get(file));
    throw new Error(failure.errors.map((error) => explain(error, dirname(entry))).join('\n'));
  });
  return { code: outputFiles[0]?.text ?? '', imports };
}

function keepPackagesOut(builder: PluginBuild, isHosted: BundleOptions['isHosted'], imports: PackageImport[]): void {
  builder.onResolve({ filter: /^[^./#]/ }, async ({ path: specifier, kind, importer, resolveDir }) => {
    if (kind === 'entry-point') return undefined;
    if (specifier.startsWith(PRELOADED) || isBuiltin(specifier)) return { external: true };
    if (!isHosted(specifier)) {
      // What is not installed is left to esbuild: a tsconfig path resolves, and a missing package gets its line.
      const installed = await installedPackage(packageOf(specifier), resolveDir);
      // So is a package's import of itself, which Node would answer with the version that it first loaded.
      if (!installed || importer.startsWith(installed.folder + sep)) return undefined;
      if (kind !== 'import-statement') return { external: true };
    }
    const id = `${PRELOADED}${imports.length}`;
    imports.push({ id, specifier, importer });
    return { path: id, namespace: 'shim' };
  });
  // Imported directly, an external would get CommonJS's idea of a default export in some files and not in others.
  builder.onLoad({ filter: /./, namespace: 'shim' }, ({ path }) => ({
    contents: `export * from "${path}"; export { default } from "${path}";`,
  }));
}

function readLocalFiles(builder: PluginBuild, sources: BundleOptions['sources']): void {
  builder.onLoad({ filter: /./, namespace: 'file' }, async ({ path }) => {
    const source = await readText(path);
    sources.set(path, source);
    if (source === undefined) return undefined;
    const loader = /\.[cm]?([jt]sx?)$/.exec(path.toLowerCase())?.[1] as Loader | undefined;
    if (!loader || !/import\.meta|__dirname|__filename/.test(source))
      return { contents: source, loader: loader ?? 'default' };
    // Each file keeps its own place in the bundle. The declaration shares line 1, so that no line moves.
    const meta = { url: pathToFileURL(path).href, filename: path, dirname: dirname(path) };
    return { contents: `const ${META} = ${JSON.stringify(meta)};${source.replace(/^#!.*/, '')}`, loader };
  });
}

/** The files whose appearance would mend a failed import. */
function filesMissedBy({ text, location }: Message, dir: string): string[] {
  const specifier = /^Could not resolve "(\..*)"/.exec(text)?.[1];
  if (!specifier || !location) return [];
  const path = resolve(dir, dirname(location.file), specifier);
  const bases = [path.replace(/\.[cm]?js$/, ''), resolve(path, 'index')];
  return [path, ...bases.flatMap((base) => CODE_EXTENSIONS.map((extension) => base + extension))];
}

function explain({ text, location }: Message, dir: string): string {
  const problem = text.startsWith('Top-level await')
    ? 'Top-level await is not supported. Move it into an async function, such as setup'
    : text
        .replace(/^Could not resolve "[^./].*/, '$&. Install that package: it is never installed for you')
        // A word or a string in the wrong place may be a key.
        .replace(/(but found|^Unexpected) ["'].*\w.*["']/s, '$1 text');
  return location ? `${resolve(dir, location.file)}:${location.line}:${location.column + 1}: ${problem}` : problem;
}
