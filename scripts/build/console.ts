import { writeFile } from 'node:fs/promises';
import { build } from 'esbuild';
import { licencesOf } from './packages.js';

/** The page that the console plugin serves, with the licences of the libraries in it. */
export async function buildConsole(): Promise<void> {
  const { metafile } = await build({
    entryPoints: [
      { in: 'console/index.html', out: 'index' },
      { in: 'console/icon.svg', out: 'console' },
      { in: 'console/main.tsx', out: 'console' },
      { in: 'console/styles/index.css', out: 'console' },
    ],
    outdir: 'dist/console',
    loader: { '.html': 'copy', '.svg': 'copy' },
    bundle: true,
    minify: true,
    format: 'esm',
    platform: 'browser',
    target: 'es2023',
    metafile: true,
    logLevel: 'warning',
  });
  await writeFile('dist/console/THIRD-PARTY-LICENSES.txt', await licencesOf(Object.keys(metafile.inputs)));
}
