// Writes docs/api-report.txt from a full build: all that a program or a config may rely on. --check only compares.
import { readFile, writeFile } from 'node:fs/promises';
import { createTwoFilesPatch } from 'diff';
import { modeSchema } from 'toolpack-runtime/plugin';
import { createProgram } from '../cli/program.js';
import type { Terminal } from '../cli/terminal.js';
import { ADMIN_PARAMS } from '../plugins/agents/shared/admin.js';
import { RPC_PARAMS } from '../plugins/agents/shared/rpc.js';
import { manifestSchema } from '../schemas/manifest.js';
import { toolProjectManifestSchema } from '../schemas/tool-project.js';
import { catalogue } from '../sdk/built-ins/index.js';
import { configSchema } from '../sdk/engine/config.js';
import { describeExports } from './api-report/exports.js';
import { keysOf } from './api-report/schema-keys.js';

const FILE = 'docs/api-report.txt';

function commands(): string[] {
  return createProgram({} as Terminal, () => {}).commands.flatMap((command) => [
    `${command.name()} ${command.usage()}`,
    ...command.options.map(({ flags }) => `  ${flags}`),
  ]);
}

const { entries, declarations } = await describeExports();
const sections: Record<string, readonly string[]> = {
  Imports: entries,
  Command: commands(),
  'Built-in plugins': Object.keys(catalogue).sort(),
  Config: keysOf(configSchema, ''),
  'Manifests and modes': [
    ...keysOf(manifestSchema, 'plugin'),
    ...keysOf(toolProjectManifestSchema, 'toolProject'),
    ...keysOf(modeSchema, 'mode'),
  ],
  'RPC methods': Object.entries({ ...RPC_PARAMS, ...ADMIN_PARAMS }).flatMap(([name, params]) => [
    name,
    ...keysOf(params, '').map((line) => `  ${line}`),
  ]),
  'Types, with those that they refer to': declarations,
};
const report = Object.entries(sections)
  .map(([title, lines]) => `# ${title}\n\n${lines.join('\n')}\n`)
  .join('\n');

if (!process.argv.includes('--check')) await writeFile(FILE, report);
else {
  const saved = await readFile(FILE, 'utf8');
  if (saved !== report) {
    console.error(createTwoFilesPatch(FILE, 'now', saved, report));
    console.error('The public surface has changed. If that breaks no program, run: npm run api');
    process.exitCode = 1;
  }
}
