import { type Awaitable, integer, MAX_TIMER_MS, object, type ToolDefinition } from 'toolpack-runtime/plugin';
import { type Launch, runCommand } from '../shared/command.js';
import { describeExit, exitCodeOf, report } from '../shared/command-report.js';
import { tool } from '../shared/pack.js';
import { locateFolder } from '../shared/places.js';
import { isWindows } from '../shared/process-tree.js';
import { output } from '../shared/results.js';
import { onlyReadsGit } from './git-reads.js';
import { commandParameter, cwdParameter, inFullShell, inSystemShell } from './launch.js';

function runner(
  name: string,
  description: string,
  launch: (command: string, cwd: string) => Awaitable<Launch>,
  timeoutMs: number,
): ToolDefinition {
  return tool({
    name,
    description,
    effects: ['shell'],
    confinable: true,
    timeoutMs: 0,
    parameters: object(
      { command: commandParameter },
      {
        cwd: cwdParameter,
        timeout: integer('In milliseconds', { minimum: 1, maximum: MAX_TIMER_MS, default: timeoutMs }),
      },
    ),
    // Another folder could hold a repository of its own, whose config names programs for git to run.
    effectsOf: ({ command, cwd = '.' }, { session }) =>
      cwd === '.' && onlyReadsGit(command, session.workspaceRoot) ? ['read'] : undefined,
    async execute({ command, cwd, timeout }, context) {
      const folder = await locateFolder(context.workspace, cwd);
      const finished = await runCommand(context, await launch(command, folder.real), timeout);
      const headline = `${finished.exitCode && !finished.timedOutAfter ? 'Failed. ' : ''}${describeExit(finished)}`;
      return output(report(context, headline, finished), undefined, {
        isError: finished.timedOutAfter !== undefined,
        exitCode: exitCodeOf(finished),
      });
    },
  });
}

export function foregroundTools(timeoutMs: number): ToolDefinition[] {
  const [basic, full] = isWindows ? ['cmd', 'PowerShell'] : ['sh', 'bash'];
  const uses = 'Use it to run programs, tests and git, and to copy or delete files.';
  return [
    runner('exec.run', `Run a ${basic} command and get its output.`, inSystemShell, timeoutMs),
    {
      ...runner('exec.run_shell', `Run a ${full} command and get its output. ${uses}`, inFullShell, timeoutMs),
      core: ['command', 'timeout'],
    },
  ];
}

export function outsideTool(timeoutMs: number): ToolDefinition {
  const description = 'Ask the user to run a command outside the sandbox. Only for one that the sandbox has blocked.';
  const unconfined = async (command: string, cwd: string): Promise<Launch> => ({
    ...(await inFullShell(command, cwd)),
    sandbox: false,
  });
  return {
    ...runner('exec.run_outside_sandbox', description, unconfined, timeoutMs),
    effectsOf: undefined,
    confinable: false,
    needsApproval: true,
    core: ['command'],
  };
}
