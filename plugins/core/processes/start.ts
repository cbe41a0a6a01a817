import type { ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { fault, type ProcessLaunch, type ProcessOptions } from 'toolpack-runtime/plugin';

export async function startProcess(
  launch: ProcessLaunch,
  options: Omit<ProcessOptions, 'run'> = {},
): Promise<ChildProcess> {
  if (launch.start) return launch.start(launch, options);
  const { command, args, cwd, env, sandbox } = launch;
  if (sandbox)
    throw fault('SANDBOX_UNAVAILABLE', `${command} is to run in the sandbox, which is off. Set security.sandbox.`);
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
