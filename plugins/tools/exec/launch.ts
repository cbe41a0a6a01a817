import { access } from 'node:fs/promises';
import { text } from 'toolpack-runtime/plugin';
import type { Launch } from '../shared/command.js';
import { isWindows } from '../shared/process-tree.js';

export const commandParameter = text('The command line', { minLength: 1 });
export const cwdParameter = text('The folder to run in');

export function inSystemShell(command: string, cwd: string): Launch {
  if (!isWindows) return { file: '/bin/sh', args: ['-c', command], cwd };
  return { file: process.env.ComSpec ?? 'cmd.exe', args: ['/d', '/s', '/c', `"${command}"`], verbatim: true, cwd };
}

/** Bash, or PowerShell on Windows, or the system's shell where there is neither. */
export async function inFullShell(command: string, cwd: string): Promise<Launch> {
  if (isWindows) return { file: 'powershell.exe', args: ['-NoProfile', '-NonInteractive', '-Command', command], cwd };
  return access('/bin/bash').then(
    () => ({ file: '/bin/bash', args: ['-c', '--', command], cwd }),
    () => inSystemShell(command, cwd),
  );
}
