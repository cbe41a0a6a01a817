import { execFile, spawn } from 'node:child_process';
import { readdir, readFile } from 'node:fs/promises';
import type { Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';

/** How long processes have to clean up between SIGTERM and SIGKILL. */
const GRACE_MS = 1000;
export const isWindows: boolean = process.platform === 'win32';

interface Row {
  readonly pid: number;
  readonly parent: number;
  readonly group: number;
}

/** Ends the process group that `leader` began, and the groups of descendants that have left it. */
export async function endTree(leader: number): Promise<void> {
  if (isWindows) {
    await promisify(execFile)('taskkill', ['/pid', String(leader), '/t', '/f']).catch(() => {});
    return;
  }
  const groups = new Set([leader]);
  const survey = async (): Promise<boolean> => {
    const rows = await livingProcesses().catch(() => undefined);
    if (!rows) return signalGroup(leader, 0);
    const members = new Set<number>();
    for (let known = -1; known < members.size; ) {
      known = members.size;
      for (const { pid, parent, group } of rows) {
        if (!groups.has(group) && !members.has(parent)) continue;
        members.add(pid);
        groups.add(group);
      }
    }
    return members.size > 0;
  };
  for (const signal of ['SIGTERM', 'SIGKILL'] as const) {
    if (!(await survey())) return;
    for (const group of groups) signalGroup(group, signal);
    for (const deadline = Date.now() + GRACE_MS; Date.now() < deadline && (await survey()); ) await sleep(20);
  }
}

/** Whether the group exists. Signal 0 only asks. */
export function signalGroup(group: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(-group, signal);
  } catch {
    return false;
  }
}

/**
 * Ends the group if this process dies first, however it dies: a tiny shell waits on a pipe that then closes.
 * Returns the way to call that off.
 */
export function tieToThisProcess(group: number): () => void {
  if (isWindows) return () => {};
  const script = `read -r _ || kill -s KILL -- -${group}`;
  const watcher = spawn('/bin/sh', ['-c', script], {
    detached: true,
    cwd: '/',
    env: {},
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  watcher.on('error', () => {}).unref();
  (watcher.stdin as Socket | null)?.on('error', () => {}).unref();
  return () => watcher.stdin?.end('\n');
}

async function livingProcesses(): Promise<Row[]> {
  const lines = process.platform === 'linux' ? await fromProc() : await fromPs();
  return lines
    .map((line) => line.trim().split(/\s+/))
    .filter(([, state]) => state && !state.startsWith('Z'))
    .map(([pid, , parent, group]) => ({ pid: Number(pid), parent: Number(parent), group: Number(group) }));
}

/** Slim containers have no `ps`. */
async function fromProc(): Promise<string[]> {
  const pids = (await readdir('/proc')).filter((name) => /^\d+$/.test(name));
  const stats = await Promise.all(pids.map((pid) => readFile(`/proc/${pid}/stat`, 'latin1').catch(() => '')));
  return stats.map((stat) => stat.replace(/\(.*\)/s, ''));
}

async function fromPs(): Promise<string[]> {
  return (await promisify(execFile)('ps', ['-A', '-o', 'pid=,state=,ppid=,pgid='])).stdout.split('\n');
}
