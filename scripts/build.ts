// Builds dist/: bundled JavaScript, declarations (unless --no-types) and the config file's JSON Schema.
import { execFileSync } from 'node:child_process';
import { chmod, rm, writeFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { resolve } from 'node:path';
import { build } from 'rolldown';
import { glob } from 'tinyglobby';
import { configSchema } from '../sdk/engine/config.js';
import { lazyBuiltIns } from './build/built-ins.js';
import { CHUNKS } from './build/chunks.js';
import { buildConsole } from './build/console.js';
import { KIT, licencesOf, staysOut } from './build/packages.js';
import { precompiledValidators } from './build/validators.js';

const entryPoints: Record<string, string> = {
  index: 'sdk/index.ts',
  plugin: 'kit/index.ts',
  agents: 'sdk/agents/index.ts',
  cli: 'cli/bin.ts',
  kernel: 'kernel/index.ts',
  lemmy: 'sdk/lemmy/index.ts',
  'lemmy-builtin': 'sdk/lemmy/builtin/index.ts',
  'lemmy-mcp': 'sdk/lemmy/mcp/index.ts',
  testing: 'sdk/testing/index.ts',
};
// A worker is started by file name, so each is an entry of its own beside the chunks.
for (const worker of await glob('plugins/**/*.worker.ts')) entryPoints[worker.replace(/^.*\/|\.ts$/g, '')] = worker;

// Of the paths in tsconfig.json only the kit's applies: the package's other names are left for Node to resolve.
const SOURCE = { tsconfig: false, resolve: { alias: { [KIT]: resolve('kit/index.ts') } } } as const;

await rm('dist', { recursive: true, force: true });
const { output } = await build({
  input: entryPoints,
  platform: 'node',
  ...SOURCE,
  transform: { target: 'node20.19' },
  external: staysOut,
  plugins: [precompiledValidators, lazyBuiltIns],
  preserveEntrySignatures: 'strict',
  // One character past ASCII makes V8 hold the whole file in two bytes a character.
  output: { dir: 'dist', codeSplitting: { groups: CHUNKS }, comments: false, charset: 'ascii' },
});
await build({
  input: { 'agents-browser': 'sdk/agents/browser.ts' },
  platform: 'browser',
  ...SOURCE,
  transform: { target: 'es2023' },
  // The client uses a few of the kit's functions, and must not bring ajv along for the others.
  treeshake: { moduleSideEffects: false },
  output: { dir: 'dist', comments: false },
});
// Temporal runs a workflow in a sandbox without Node's modules, so it shares no chunk with the rest.
for (const input of await glob('plugins/**/*.workflow.ts')) {
  await build({ input, ...SOURCE, external: staysOut, output: { dir: 'dist', comments: false } });
}
await buildConsole();
await chmod('dist/cli.js', 0o755);
const bundled = output.flatMap((file) => (file.type === 'chunk' ? file.moduleIds : []));
await writeFile('dist/THIRD-PARTY-LICENSES.txt', await licencesOf(bundled));
await writeFile(
  'dist/config.schema.json',
  `${JSON.stringify({ $schema: 'http://json-schema.org/draft-07/schema#', ...configSchema }, null, 2)}\n`,
);

if (!process.argv.includes('--no-types')) {
  const tsc = createRequire(`${process.cwd()}/`).resolve('typescript/bin/tsc');
  execFileSync(process.execPath, [tsc, '--project', 'tsconfig.build.json'], { stdio: 'inherit' });
}
