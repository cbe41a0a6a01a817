import { execFileSync } from 'node:child_process';
import { readFile, rm } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { dirname, resolve } from 'node:path';
import { glob } from 'tinyglobby';

/** The shapes of JSON-RPC results are no export, but a client of the socket relies on them. */
export const WIRE: readonly string[] = ['wire', 'admin'].map(
  (name) => `./dist/types/plugins/agents/shared/${name}.d.ts`,
);

/** Writes dist/types, less the declarations that none of the package's `exports` leads to. */
export async function buildTypes(exports: Readonly<Record<string, { types?: string }>>): Promise<void> {
  const tsc = createRequire(`${process.cwd()}/`).resolve('typescript/bin/tsc');
  execFileSync(process.execPath, [tsc, '--project', 'tsconfig.build.json'], { stdio: 'inherit' });

  const { default: ts } = await import('typescript');
  const reached = new Set(
    [...Object.values(exports).flatMap(({ types }) => types ?? []), ...WIRE].map((file) => resolve(file)),
  );
  for (const file of reached) {
    for (const { fileName } of ts.preProcessFile(await readFile(file, 'utf8')).importedFiles)
      if (fileName.startsWith('.')) reached.add(resolve(dirname(file), fileName.replace(/\.js$/, '.d.ts')));
  }
  for (const file of await glob('dist/types/**', { absolute: true })) if (!reached.has(resolve(file))) await rm(file);
}
