import type { ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import type { ProcessLaunch, ProcessOptions } from 'toolpack-runtime/plugin';

export async function startProcess(
  { command, args, cwd, env }: ProcessLaunch,
  options?: Omit<ProcessOptions, 'run'>,
): Promise<ChildProcess> {
  // On Windows, Node alone cannot start a .cmd file such as npx.
  const { default: spawn } = await import('cross-spawn');
  const child = spawn(command, args, { ...options, cwd, env, windowsHide: true });
  await once(child, 'spawn').catch((cause: NodeJS.ErrnoException) => {
    const missing = existsSync(cwd)
      ? `The command "${command}" was not found. Is it installed and on the PATH?`
      : `There is no folder ${cwd}.`;
    const hint = cause.code === 'ENOENT' ? ` ${missing}` : '';
    throw new Error(`Cannot start ${command} (${cause.code}).${hint}`, { cause });
  });
  return child;
}
