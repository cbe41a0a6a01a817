// Builds dist/: bundled JavaScript, declarations (unless --no-types) and the config file's JSON Schema.
import { execFileSync } from 'node:child_process';
import { rm, writeFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { build } from 'esbuild';
import { glob } from 'tinyglobby';
import { configSchema } from '../schemas/config/index.js';
import { buildConsole } from './build/console.js';
import { lazyBuiltIns, licencesOf, otherPackagesStayOut } from './build/packages.js';
import { precompiledValidators } from './build/validators.js';

const entryPoints: Record<string, string> = {
  index: 'sdk/index.ts',
  agents: 'sdk/agents/index.ts',
  cli: 'cli/bin.ts',
  kernel: 'kernel/index.ts',
  lemmy: 'sdk/lemmy/index.ts',
  'lemmy-builtin': 'sdk/lemmy/builtin/index.ts',
  'lemmy-mcp': 'sdk/lemmy/mcp/index.ts',
  testing: 'sdk/testing/index.ts',
};
// A worker is started by file name, so each is an entry of its own beside the chunks.
for (const worker of await glob('plugins/**/*.{worker,workflow}.ts'))
  entryPoints[worker.replace(/^.*\/|\.ts$/g, '')] = worker;

await rm('dist', { recursive: true, force: true });
const { metafile } = await build({
  entryPoints,
  outdir: 'dist',
  chunkNames: '[name]-[hash]',
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20.19',
  metafile: true,
  logLevel: 'warning',
  plugins: [precompiledValidators, lazyBuiltIns, otherPackagesStayOut],
});
await build({
  entryPoints: { 'agents-browser': 'sdk/agents/browser.ts' },
  outdir: 'dist',
  bundle: true,
  format: 'esm',
  platform: 'browser',
  target: 'es2023',
  logLevel: 'warning',
});
await buildConsole();
await writeFile('dist/THIRD-PARTY-LICENSES.txt', await licencesOf(metafile));
await writeFile(
  'dist/config.schema.json',
  `${JSON.stringify({ $schema: 'http://json-schema.org/draft-07/schema#', ...configSchema }, null, 2)}\n`,
);

if (!process.argv.includes('--no-types')) {
  const tsc = createRequire(`${process.cwd()}/`).resolve('typescript/bin/tsc');
  execFileSync(process.execPath, [tsc, '--project', 'tsconfig.build.json'], { stdio: 'inherit' });
}
