import { type Awaitable, integer, MAX_TIMER_MS, object, type ToolDefinition } from 'toolpack-runtime/plugin';
import { describeExit, type Launch, report, runCommand } from '../shared/command.js';
import { tool } from '../shared/pack.js';
import { locateFolder } from '../shared/places.js';
import { output } from '../shared/results.js';
import { commandParameter, cwdParameter, inFullShell, inSystemShell } from './launch.js';

function runner(
  name: string,
  where: string,
  launch: (command: string, cwd: string) => Awaitable<Launch>,
): ToolDefinition {
  return tool({
    name,
    description: `Run a command in ${where} and return its exit code, stdout and stderr. It gets no input. Long output keeps its start and end.`,
    effects: ['shell'],
    timeoutMs: 0,
    parameters: object(
      { command: commandParameter },
      {
        cwd: cwdParameter,
        timeout: integer('Milliseconds until it is ended', { minimum: 1, maximum: MAX_TIMER_MS, default: 30_000 }),
      },
    ),
    async execute({ command, cwd, timeout }, context) {
      const folder = await locateFolder(context.workspace, cwd);
      const finished = await runCommand(context, await launch(command, folder.real), timeout);
      return output(report(context, describeExit(finished), finished), undefined, {
        isError: finished.timedOutAfter !== undefined,
      });
    },
  });
}

export const run = runner('exec.run', "the system's basic shell (sh, or cmd on Windows)", inSystemShell);
export const runShell = runner('exec.run_shell', 'bash (PowerShell on Windows)', inFullShell);
