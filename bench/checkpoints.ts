// What a checkpoint costs in a workspace of 20,000 files, on the built package: npm run bench:checkpoints
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { loadavg } from 'node:os';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import type { Checkpoints, PluginContext } from 'toolpack-runtime/plugin';
import { inFolder, median, timed } from './agents/support.js';

const { Toolpack }: typeof import('toolpack-runtime') = await import(new URL('../dist/index.js', import.meta.url).href);

const [FILES, FILES_IN_FOLDER, ROUNDS, TARGET_MS] = [20_000, 10, 21, 300];
const IGNORED = Array.from({ length: 100 }, (_, index) => (index % 2 ? `*.tmp${index}` : `cache${index}/`));

await inFolder(async (home) => {
  const cwd = join(home, 'project');
  for (let index = 0; index < FILES; index++) {
    const folder = join(cwd, `package-${index % 20}`, 'src', `part-${Math.floor(index / 20 / FILES_IN_FOLDER)}`);
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, `file-${index}.ts`), `export const value = ${index};\n`.repeat(150));
  }
  writeFileSync(join(cwd, '.gitignore'), IGNORED.join('\n'));
  // Files that have only just changed are read again.
  await setTimeout(2000);

  let reachedAt = 0;
  const edit = {
    name: 'edit',
    description: 'Changes a file',
    parameters: { type: 'object' },
    effects: ['write' as const],
    execute() {
      reachedAt = performance.now();
      writeFileSync(join(cwd, 'notes'), String(reachedAt));
      return 'ok';
    },
  };
  let checkpoints!: Checkpoints;
  const manifest = { name: 'bench', version: '1.0.0', apiVersion: 1, requires: { checkpoints: '*' } } as const;
  const user = { manifest, setup: (ctx: PluginContext) => (checkpoints = ctx.use('checkpoints')) };
  const sdk = await Toolpack.init({ cwd, env: { HOME: home }, plugins: ['checkpoints', user], customTools: [edit] });
  const [before, after]: [number[], number[]] = [[], []];
  let lastButOne = '';
  for (let round = 0; round <= ROUNDS; round++) {
    lastButOne = String(reachedAt);
    const started = performance.now();
    await sdk.callTool('edit', {}, { session: 'bench' });
    before.push(reachedAt - started);
    after.push(performance.now() - reachedAt);
  }
  const undo = await timed(() => checkpoints.undo({ id: 'bench', workspaceRoot: cwd }, 'undo'));
  await sdk.disconnect();
  if (readFileSync(join(cwd, 'notes'), 'utf8') !== lastButOne) throw new Error('The last edit was not undone.');

  const warm = [median(before.slice(1)), median(after.slice(1))];
  const rows = {
    'The first checkpoint': before[0],
    'A warm checkpoint': warm[0],
    'The look after a call': warm[1],
    'An undo': undo,
  };
  console.log(`Node ${process.versions.node}, load ${loadavg()[0]?.toFixed(1)}\n\n| Step | Time |\n|-|-:|`);
  for (const [step, ms = 0] of Object.entries(rows)) console.log(`| ${step} | ${ms.toFixed(0)} ms |`);
  if (Math.max(...warm) > TARGET_MS) throw new Error(`The target of ${TARGET_MS} ms was missed.`);
});
