// Builds dist/: bundled JavaScript, declarations (unless --no-types) and the config file's JSON Schema.
import { chmod, readFile, rm, writeFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import { type BuildOptions, build, type OutputChunk, type Plugin } from 'rolldown';
import { glob } from 'tinyglobby';
import { configSchema } from '../sdk/engine/config.js';
import { lazyBuiltIns } from './build/built-ins.js';
import { CHUNKS } from './build/chunks.js';
import { buildConsole } from './build/console.js';
import { buildConverters, builtConverters } from './build/converters.js';
import { embedding } from './build/embedding.js';
import { latePackages } from './build/late-packages.js';
import { KIT, licencesOf, staysOut } from './build/packages.js';
import { buildTypes } from './build/types.js';
import { precompiledValidators } from './build/validators.js';

const entryPoints: Record<string, string> = {
  index: 'sdk/index.ts',
  plugin: 'kit/index.ts',
  agents: 'sdk/agents/index.ts',
  'ai-sdk': 'sdk/ai-sdk/index.ts',
  cli: 'cli/bin.ts',
  'isolated-pack': 'sdk/isolation/child.ts',
  kernel: 'kernel/index.ts',
  lemmy: 'sdk/lemmy/index.ts',
  'lemmy-builtin': 'sdk/lemmy/builtin/index.ts',
  'lemmy-mcp': 'sdk/lemmy/mcp/index.ts',
  testing: 'sdk/testing/index.ts',
};
// Of the paths in tsconfig.json only the kit's applies: the package's other names are left for Node to resolve.
const SOURCE = {
  tsconfig: false,
  resolve: { alias: { [KIT]: resolve('kit/index.ts') }, mainFields: ['module', 'main'] as string[] },
} as const;

const { dependencies, peerDependencies, exports } = JSON.parse(await readFile('package.json', 'utf8'));
const define = { PACKAGE_RANGES: JSON.stringify({ ...dependencies, ...peerDependencies }) };

async function buildForNode(
  input: Record<string, string>,
  { plugins = [], output, ...more }: BuildOptions & { plugins?: Plugin[] },
): Promise<OutputChunk[]> {
  const built = await build({
    input,
    platform: 'node',
    ...SOURCE,
    transform: { target: 'node20.19', define },
    external: staysOut,
    plugins: [...plugins, latePackages, lazyBuiltIns],
    preserveEntrySignatures: 'strict',
    // One character past ASCII makes V8 hold the whole file in two bytes a character.
    output: { dir: 'dist', comments: false, charset: 'ascii', ...output },
    ...more,
  });
  return built.output.filter((file) => file.type === 'chunk');
}

await rm('dist', { recursive: true, force: true });
// These use a few of the kit's functions, and must not bring the rest along.
const SMALL = { treeshake: { moduleSideEffects: false } } as const;
const loader = await buildForNode({ 'own-packages': 'kernel/loading/own-packages.ts' }, SMALL);
// A worker is started by file name, so each is an entry.
const workerFiles = (await glob('plugins/**/*.worker.ts')).map((file) => [file.replace(/^.*\/|\.ts$/g, ''), file]);
const workers = await buildForNode(Object.fromEntries(workerFiles), {
  ...SMALL,
  output: { chunkFileNames: 'worker-[name]-[hash].js' },
});
const library = await buildForNode(entryPoints, {
  plugins: [precompiledValidators, builtConverters, embedding([...loader, ...workers])],
  output: { codeSplitting: { groups: CHUNKS } },
});
await build({
  input: { 'agents-browser': 'sdk/agents/browser.ts' },
  platform: 'browser',
  ...SOURCE,
  transform: { target: 'es2023' },
  ...SMALL,
  output: { dir: 'dist', comments: false },
});
// Temporal runs a workflow in a sandbox without Node's modules, so it shares no chunk with the rest.
for (const input of await glob('plugins/**/*.workflow.ts')) {
  await build({ input, ...SOURCE, external: staysOut, output: { dir: 'dist', comments: false } });
}
await buildConsole();
await chmod('dist/cli.js', 0o755);
const bundled = [...library, ...workers, await buildConverters()].flatMap(({ moduleIds }) => moduleIds);
await writeFile('dist/THIRD-PARTY-LICENSES.txt', await licencesOf(bundled));
await writeFile(
  'dist/config.schema.json',
  `${JSON.stringify({ $schema: 'http://json-schema.org/draft-07/schema#', ...configSchema }, null, 2)}\n`,
);

if (!process.argv.includes('--no-types')) await buildTypes(exports);
