// Gives the same tasks to `toolpack run` and to pi, on a real model, and prints the table of docs/performance.md.
import { execFile } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { type Request, startMeter } from './meter.js';
import { TASKS, type Task } from './tasks.js';

interface Contender {
  /** Its settings, by their path in the home folder. */
  readonly files: Readonly<Record<string, string>>;
  readonly args: readonly string[];
}

const TIME_LIMIT_MS = 600_000;
const { server, pi } = parseArgs({ options: { server: { type: 'string' }, pi: { type: 'string' } } }).values;
if (!server) {
  console.error('Usage: npm run bench:tasks -- --server http://127.0.0.1:8080 [--pi path/to/cli.js]');
  process.exit(2);
}

const meter = await startMeter(server);
const { baseUrl } = meter;
const contenders: Record<string, Contender> = {
  'toolpack run': {
    files: {
      '.toolpack/config/toolpack.config.json': JSON.stringify({
        providers: { local: { type: 'openai', baseUrl, model: 'local' } },
      }),
    },
    args: [resolve('dist/cli.js'), 'run', '--yes'],
  },
};
if (pi) {
  const local = { baseUrl, api: 'openai-completions', apiKey: 'none', models: [{ id: 'local' }] };
  contenders.pi = {
    files: { '.pi/agent/models.json': JSON.stringify({ providers: { local } }) },
    args: [resolve(pi), '--provider', 'local', '--model', 'local', '--no-session', '--print'],
  };
}

// The path is part of the prompt, so keeping it lets the server use its cache.
const scratch = mkdtempSync(join(tmpdir(), 'tasks-'));
const [home, cwd] = [join(scratch, 'home'), join(scratch, 'project')];

function fill(folder: string, files: Contender['files']): void {
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder);
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
}

function read(file: string): string | undefined {
  return statSync(join(cwd, file), { throwIfNoEntry: false })?.isFile()
    ? readFileSync(join(cwd, file), 'utf8')
    : undefined;
}

async function passes({ files, args }: Contender, task: Task): Promise<boolean> {
  fill(home, files);
  fill(cwd, task.files ?? {});
  const options = { cwd, env: { PATH: process.env.PATH, HOME: home, PI_OFFLINE: '1' }, timeout: TIME_LIMIT_MS };
  const answer = await new Promise<string>((done) => {
    execFile(process.execPath, [...args, task.ask], options, (_error, stdout) => done(stdout)).stdin?.end();
  });
  return task.passes(answer, read);
}

const rows = ['| Command | Tasks passed | First request | Prompt tokens in all |', '|-|-:|-:|-:|'];
const figure = (value = 0): string => Math.round(value).toLocaleString('en');
for (const [name, contender] of Object.entries(contenders)) {
  const requests: Request[] = [];
  let passed = 0;
  for (const [title, task] of Object.entries(TASKS)) {
    const isPassed = await passes(contender, task);
    console.error(`${isPassed ? 'passed' : 'FAILED'}  ${name}: ${title}`);
    passed += Number(isPassed);
    requests.push(...meter.requests.splice(0));
  }
  const total = requests.reduce((sum, { promptTokens }) => sum + promptTokens, 0);
  const first = `${figure(requests[0]?.promptTokens)} tokens, ${figure(requests[0]?.bytes)} bytes`;
  rows.push(`| ${name} | ${passed} of ${Object.keys(TASKS).length} | ${first} | ${figure(total)} |`);
}
console.log(rows.join('\n'));
meter.close();
rmSync(scratch, { recursive: true });
