import { existsSync } from 'node:fs';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { isBuiltin } from 'node:module';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import type { Plugin } from 'esbuild';
import { embedded } from './embedded.js';

export interface Compiled {
  readonly file: string;
  /** A temporary folder that holds the file, if one had to be made. */
  readonly folder?: string;
}

/** JavaScript runs as it is. TypeScript, which may be named with `.js` as in an import, is bundled first. */
export async function compile(module: URL): Promise<Compiled> {
  const named = fileURLToPath(module);
  if (/\.[cm]?js$/.test(named) && existsSync(named)) return { file: named };
  const isBuiltIn =
    Object.hasOwn(embedded, basename(named)) && dirname(named) === dirname(fileURLToPath(import.meta.url));
  if (isBuiltIn) return unpack(basename(named));
  const { build } = await import('esbuild');
  const folder = await temporaryFolder();
  await build({
    entryPoints: { worker: named.replace(/\.([cm]?)js$/, '.$1ts') },
    outdir: folder,
    outExtension: { '.js': '.mjs' },
    bundle: true,
    // Keeps what the module imports on first use from loading with it.
    splitting: true,
    format: 'esm',
    platform: 'node',
    // As Node resolves packages, which is not how bundlers do.
    conditions: [],
    // For local CommonJS files, whose `require` an ES module lacks.
    banner: { js: `const require = process.getBuiltinModule('node:module').createRequire(${JSON.stringify(named)});` },
    logLevel: 'silent',
    plugins: [packagesInPlace],
  }).catch(async (error: unknown) => {
    await rm(folder, { recursive: true });
    throw error;
  });
  return { file: join(folder, 'worker.mjs'), folder };
}

const temporaryFolder = (): Promise<string> => mkdtemp(join(tmpdir(), 'toolpack-worker-'));

async function unpack(name: string): Promise<Compiled> {
  const folder = await temporaryFolder();
  // The workers must look for their packages beside the program, and not in the temporary folder.
  const place = (code: string): string => code.replace(/import\.meta\.url/g, () => JSON.stringify(import.meta.url));
  const files = Object.entries({ ...embedded, 'package.json': '{ "type": "module" }' });
  await Promise.all(files.map(([file, code]) => writeFile(join(folder, file), place(code))));
  return { file: join(folder, name), folder };
}

/** No package can be found from a temporary folder, so each is imported from where the source would find it. */
const packagesInPlace: Plugin = {
  name: 'packages-in-place',
  setup(builder) {
    builder.onResolve({ filter: /^[^./#]/ }, async ({ path, kind, resolveDir, pluginData: isOwnLookup }) => {
      if (isOwnLookup || kind === 'entry-point' || isBuiltin(path)) return undefined;
      // A local plugin need not install the runtime.
      const from = /^toolpack-runtime($|\/)/.test(path) ? fileURLToPath(new URL('.', import.meta.url)) : resolveDir;
      const found = await builder.resolve(path, { kind, resolveDir: from, pluginData: true });
      return found.path.includes('node_modules') ? { path: pathToFileURL(found.path).href, external: true } : found;
    });
  },
};
