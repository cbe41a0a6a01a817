// Measures the built workspace tools: npm run build && npx tsx bench/workspace-tools.ts
import { execFile } from 'node:child_process';
import { cp, mkdir, mkdtemp, open, realpath, rm, symlink, writeFile } from 'node:fs/promises';
import { cpus, tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { rgPath } from '@vscode/ripgrep';
import type { Toolpack } from 'toolpack-runtime';

const PROJECT = fileURLToPath(new URL('..', import.meta.url));
const BUILT = new URL('../dist/index.js', import.meta.url).href;
const PACKS = ['fs', 'exec', 'system', 'git', 'diff', 'coding'].map((name) => `${name}-tools`);
const RUNS = 15;

const run = async (file: string, args: string[], cwd: string): Promise<string> =>
  (await promisify(execFile)(file, args, { cwd, maxBuffer: 2 ** 28 })).stdout;

/** Runs `body` in a process of its own, and returns the number that it prints. */
const inFreshProcess = async (body: string, cwd: string): Promise<number> =>
  Number(
    await run(process.execPath, ['--input-type=module', '-e', `import { Toolpack } from '${BUILT}'; ${body}`], cwd),
  );

async function timed(work: () => Promise<unknown>): Promise<number> {
  const started = performance.now();
  await work();
  return performance.now() - started;
}

/** The median of each measure. They take turns, so that a busy spell slows them alike. */
async function medians(...measures: (() => Promise<number>)[]): Promise<number[]> {
  const samples = measures.map((): number[] => []);
  for (let round = 0; round < RUNS; round++)
    for (const [index, measure] of measures.entries()) samples[index]?.push(await measure());
  return samples.map((values) => values.sort((a, b) => a - b)[RUNS >> 1] ?? Number.NaN);
}

async function withTools(
  cwd: string,
  work: (call: (name: string, args: object) => Promise<string>) => Promise<void>,
): Promise<void> {
  const sdk: Toolpack = await (await import(BUILT)).Toolpack.init({ cwd, plugins: PACKS });
  try {
    await work(async (name, args) => {
      const { content, isError } = await sdk.callTool(name, args);
      if (isError) throw new Error(content);
      return content;
    });
  } finally {
    await sdk.disconnect();
  }
}

async function startUp(dir: string): Promise<void> {
  const init = (plugins: string[]) => () =>
    inFreshProcess(
      `const t = performance.now(); await Toolpack.init(${JSON.stringify({ plugins })}); console.log(performance.now() - t);`,
      dir,
    );
  const [bare = 0, loaded = 0] = await medians(init([]), init(PACKS));
  console.log(`start-up: ${bare.toFixed(1)} ms without the packs, ${loaded.toFixed(1)} ms with them`);
}

async function hugeFile(dir: string): Promise<void> {
  const file = await open(join(dir, 'huge.log'), 'w');
  const megabyte = `${'x'.repeat(63)}\n`.repeat(2 ** 14);
  for (let written = 0; written < 1024; written++) await file.write(megabyte);
  await file.close();
  const body = `
    const sdk = await Toolpack.init({ plugins: ['fs-tools'] });
    const read = (line) => sdk.callTool('fs.read_file_range', { path: 'huge.log', start_line: line, end_line: line + 9 });
    await read(1);
    const before = process.memoryUsage.rss();
    if (!(await read(2 ** 24 - 9)).content.includes('16777216\\tx')) throw new Error('Wrong lines');
    console.log(process.resourceUsage().maxRSS / 1024 - before / 2 ** 20);`;
  const ms = await timed(async () =>
    console.log(`last lines of 1 GB: peak memory +${(await inFreshProcess(body, dir)).toFixed(1)} MB`),
  );
  console.log(`  in ${ms.toFixed(0)} ms, process start included`);
}

async function manyFiles(dir: string): Promise<void> {
  await run('git', ['init'], dir);
  await writeFile(join(dir, '.gitignore'), 'dist/\n');
  for (let folder = 0; folder < 500; folder++) {
    await mkdir(join(dir, `m${folder}`));
    const write = (_: unknown, index: number): Promise<void> =>
      writeFile(
        join(dir, `m${folder}`, `f${index}.${index % 10 ? 'js' : 'ts'}`),
        `export const v${folder}_${index} = 1;\n`.repeat(40),
      );
    await Promise.all(Array.from({ length: 100 }, write));
  }
  await withTools(dir, async (call) => {
    const cases: [string, object, string[]][] = [
      ['fs.search', { path: '.', query: 'v250_50 ' }, ['-n', '-i', '-F', 'v250_50 ', '.']],
      ['fs.glob', { pattern: '**/*.ts' }, ['--files', '-g', '*.ts']],
      ['fs.glob', { pattern: '**/*' }, ['--files']],
    ];
    for (const [name, args, bare] of cases) {
      const [ours = 0, theirs = 0] = await medians(
        () => timed(() => call(name, args)),
        () => timed(() => run(rgPath, bare, dir)),
      );
      console.log(
        `${name} ${JSON.stringify(args)}: ${ours.toFixed(0)} ms, rg ${theirs.toFixed(0)} ms, ratio ${(ours / theirs).toFixed(2)}`,
      );
    }
  });
}

async function renameInThisProject(dir: string): Promise<void> {
  for (const file of (await run('git', ['ls-files', '-z'], PROJECT)).split('\0').filter(Boolean)) {
    await mkdir(dirname(join(dir, file)), { recursive: true });
    await cp(join(PROJECT, file), join(dir, file));
  }
  await rm(join(dir, 'toolpack.config.json'), { force: true });
  await symlink(join(PROJECT, 'node_modules'), join(dir, 'node_modules'));
  await withTools(dir, async (call) => {
    const references = () => timed(() => call('coding.find_references', { symbol: 'messageOf', path: '.' }));
    console.log(
      `references: ${(await references()).toFixed(0)} ms cold, ${(await medians(references))[0]?.toFixed(0)} ms warm`,
    );
    for (const [symbol, path] of [
      ['ToolDefinition', 'schemas/run.ts'],
      ['text', 'schemas/json-schema.ts'],
    ]) {
      const ms = await timed(async () =>
        console.log(
          (await call('coding.refactor_rename', { symbol, newName: `${symbol}Renamed`, path })).split('\n')[0],
        ),
      );
      console.log(`  in ${ms.toFixed(0)} ms`);
    }
  });
  await run(process.execPath, ['node_modules/typescript/bin/tsc', '--noEmit'], dir);
  console.log('the renamed copy passes tsc');
}

console.log(`Node ${process.version}, ${cpus().length} x ${cpus()[0]?.model}`);
const chosen = process.argv.slice(2);
for (const measure of [startUp, hugeFile, manyFiles, renameInThisProject]) {
  if (chosen.length > 0 && !chosen.includes(measure.name)) continue;
  const dir = await realpath(await mkdtemp(join(tmpdir(), 'toolpack-bench-')));
  await measure(dir).finally(() => rm(dir, { recursive: true }));
}
