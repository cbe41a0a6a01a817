import { mkdtemp, readFile, rm, stat, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { number, object, type ToolContext, text } from 'toolpack-runtime/plugin';
import { CAPTURED_CHARS, type Finished, runCommand } from '../shared/command.js';
import { describeExit, exitCodeOf, OUTPUT_ADVICE, report } from '../shared/command-report.js';
import { tool } from '../shared/pack.js';
import { ifMissing } from '../shared/places.js';
import { isWindows } from '../shared/process-tree.js';
import { output } from '../shared/results.js';

export const bashTool = tool({
  name: 'Bash',
  category: 'shell',
  description:
    'Run a bash command and return its exit code, stdout and stderr. The working directory carries over between calls, and variables do not. It gets no input. Long output keeps its start and end.',
  effects: ['shell'],
  confinable: true,
  timeoutMs: 0,
  parameters: object(
    { command: text('The command line', { minLength: 1 }) },
    {
      timeout: number('Milliseconds until it is ended. Default: 120000', { minimum: 1, maximum: 600_000 }),
      description: text('What the command does, in a few words'),
    },
  ),
  async execute({ command, timeout = 120_000, description }, context) {
    const started = performance.now();
    const shell = context.session.state('lemmy.shell', () => ({ cwd: context.workspaceRoot }));
    const { cwd } = shell;
    if (!(await stat(cwd).catch(ifMissing))?.isDirectory()) {
      shell.cwd = context.workspaceRoot;
      throw new Error(`Not run: the working directory, ${cwd}, is gone. It is now ${shell.cwd}.`);
    }
    const { endedIn, ...finished } = await runInBash(context, command, cwd, timeout);
    const hasMoved = endedIn !== undefined;
    if (hasMoved) shell.cwd = endedIn;

    const { exitCode, signal, timedOutAfter } = finished;
    const [stdout, stderr] = [finished.stdout, finished.stderr].map((stream) =>
      stream.text(CAPTURED_CHARS.most, OUTPUT_ADVICE),
    );
    const duration = Math.round(performance.now() - started);
    const value = {
      command,
      description,
      exitCode,
      signal,
      stdout,
      stderr,
      duration,
      success: exitCode === 0 && !timedOutAfter,
    };
    const headline = describeExit(finished) + (hasMoved ? `\nThe working directory is now ${endedIn}` : '');
    return output(report(context, headline, finished), value, {
      isError: timedOutAfter !== undefined,
      exitCode: exitCodeOf(finished),
    });
  },
});

/** `endedIn` is set if the command changed directory. */
async function runInBash(
  context: ToolContext,
  command: string,
  cwd: string,
  timeout: number,
): Promise<Finished & { endedIn?: string }> {
  const scratch = await mkdtemp(join(tmpdir(), 'toolpack-bash-'));
  const note = join(scratch, 'cwd');
  const save = `[ "$PWD" = "$__start" ] || builtin pwd ${isWindows ? '-W' : '-P'} >| "$__note"`;
  // The trap covers `exit`, and the last line a command that sets a trap of its own. Arguments need no quoting.
  const script = [
    `__note=$1 __command=$2 __start=$PWD; set --; __save() { ${save}; }; trap '{ __save; } 2>/dev/null' EXIT; eval -- "$__command"`,
    '{ __code=$?; __save; exit $__code; } 2>/dev/null',
  ].join('; ');
  // The file alone, which a confined command then cannot turn into a symlink.
  const sandbox = context.run.settings.isSandboxed ? { allowWrite: [note] } : undefined;
  try {
    await writeFile(note, '');
    const finished = await runCommand(
      context,
      { file: 'bash', args: ['-c', script, 'bash', note, command], cwd, sandbox },
      timeout,
    );
    const endedIn = (await readFile(note, 'utf8').catch(ifMissing))?.replace(/\n$/, '');
    return { ...finished, endedIn: endedIn || undefined };
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}
