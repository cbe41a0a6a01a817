import { type ChildProcess, type SpawnOptions, type StdioOptions, spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, existsSync, openSync } from 'node:fs';
import type { Server } from 'node:net';
import type { Readable, Writable } from 'node:stream';
import { text } from 'node:stream/consumers';
import type { Confiner, Program } from './confiner.js';
import type { FileView } from './file-view.js';
import { mountsOf } from './mounts.js';
import { systemCallFilter } from './system-calls.js';

/** Not the PATH, which under npx begins with a folder that confined commands can write to. */
export const PROGRAM_FOLDERS: readonly string[] = ['/usr/bin', '/bin', '/usr/local/bin', '/run/current-system/sw/bin'];
const APART = ['--unshare-user', '--unshare-pid', '--unshare-ipc', '--unshare-uts', '--unshare-cgroup-try'];
const POWERLESS = ['--cap-drop', 'ALL', '--new-session', '--die-with-parent'];
const LISTEN = `const server = net.createServer().listen(0, '127.0.0.1', () => process.send('', server, process.exit))`;
const REQUIREMENTS =
  'It needs bubblewrap 0.10 or a maintained older package, and user namespaces. On Ubuntu, allow bwrap those in AppArmor. ' +
  'In Docker, pass --security-opt seccomp=unconfined --security-opt systempaths=unconfined.';

/** Confines processes on Linux. */
export class Bubblewrap implements Confiner {
  readonly temporaryFolder = '/tmp';
  readonly #filter = systemCallFilter();
  readonly #bwrap = systemProgram('bwrap', 'bubblewrap');
  readonly #nsenter = systemProgram('nsenter', 'util-linux');
  /** Held open, these keep the network alive between commands, so that one can reach the server that another started. */
  readonly #namespaces = new Map<string, number>();
  /** Descriptors that this process was started with, and that its children get too. One could lead anywhere. */
  #inherited: number[] = [];

  private constructor(private readonly temporary: string) {}

  static async open(temporary: string): Promise<Bubblewrap> {
    const confiner = new Bubblewrap(temporary);
    await confiner.#makeNetwork();
    return confiner;
  }

  /** A socket stays in the network where it was made, whichever process it is handed to. */
  async listen(): Promise<Server> {
    const helper = this.#inNetwork([process.execPath, '-e', LISTEN], { stdio: ['ignore', 'ignore', 'pipe', 'ipc'] });
    const [, server] = await Promise.race([once(helper, 'message'), failureOf(helper)]);
    return server;
  }

  async spawn({ command, args, cwd, env }: Program, view: FileView, options: SpawnOptions): Promise<ChildProcess> {
    const stdio = listOf(options.stdio);
    const opened: number[] = [];
    const pass = (descriptor: number): string => {
      opened.push(descriptor);
      return String(stdio.push(descriptor) - 1);
    };
    const [filter, variables] = [stdio.push('pipe') - 1, stdio.push('pipe') - 1];
    // Not as bubblewrap's own variables, where LD_PRELOAD would run code outside, nor as arguments, which `ps` shows.
    const settings = Object.entries(env).flatMap((variable) => ['--setenv', ...variable]);
    if (settings.some((word) => word.includes('\0'))) throw new Error('A variable must not hold a null character.');
    let child: ChildProcess;
    try {
      const limits = [...APART, ...POWERLESS, '--seccomp', `${filter}`, ...mountsOf(view, this.temporary, pass)];
      const words = [this.#bwrap, ...limits, '--args', `${variables}`, '--chdir', cwd, '--', command, ...args];
      const nothing = openSync('/dev/null', 'r');
      opened.push(nothing);
      while (stdio.length <= Math.max(...this.#inherited))
        stdio.push(this.#inherited.includes(stdio.length) ? nothing : 'ignore');
      child = this.#inNetwork(words, { detached: options.detached, stdio });
    } finally {
      for (const descriptor of opened) closeSync(descriptor);
    }
    await once(child, 'spawn');
    const send = (to: number, data: string | Buffer): unknown =>
      (child.stdio[to] as Writable).on('error', () => {}).end(data, () => child.stdio[to]?.destroy());
    send(filter, this.#filter);
    send(variables, settings.map((word) => `${word}\0`).join(''));
    return child;
  }

  close(): void {
    for (const descriptor of this.#namespaces.values()) closeSync(descriptor);
    this.#namespaces.clear();
  }

  /** Also the proof that bubblewrap works here: it asks for all that a command will. */
  async #makeNetwork(): Promise<void> {
    const root = openSync('/', 'r');
    const limits = [...APART, '--unshare-net', ...POWERLESS, '--ro-bind-fd', '4', '/', '--proc', '/proc'];
    const holder = spawn(
      this.#bwrap,
      [...limits, '--info-fd', '3', '/bin/sh', '-c', 'cd /proc/self/fd; echo *; read -r _'],
      {
        env: {},
        stdio: ['pipe', 'pipe', 'pipe', 'pipe', root],
      },
    );
    closeSync(root);
    const started = Promise.all([text(holder.stdio[3] as Readable), once(holder.stdout as Readable, 'data')]);
    try {
      const [info, [listing]] = await Promise.race([started, failureOf(holder)]);
      this.#inherited = String(listing).split(' ').map(Number);
      for (const kind of ['user', 'net'])
        this.#namespaces.set(kind, openSync(`/proc/${JSON.parse(info)['child-pid']}/ns/${kind}`, 'r'));
    } finally {
      holder.stdin?.destroy();
    }
  }

  #inNetwork(words: readonly string[], options: SpawnOptions): ChildProcess {
    if (this.#namespaces.size === 0) throw new Error('The sandbox has been closed.');
    const joins = [...this.#namespaces].map(([kind, descriptor]) => `--${kind}=/proc/${process.pid}/fd/${descriptor}`);
    return spawn(this.#nsenter, ['--preserve-credentials', ...joins, '--', ...words], {
      ...options,
      cwd: '/',
      env: {},
    });
  }
}

function systemProgram(name: string, packageName: string): string {
  const found = PROGRAM_FOLDERS.map((folder) => `${folder}/${name}`).find(existsSync);
  if (found) return found;
  throw new Error(`${name} is missing. Install the package ${packageName}, as with "apt install ${packageName}".`);
}

/** Rejects with what a helper complained of, once it has ended. */
async function failureOf(helper: ChildProcess): Promise<never> {
  const [complaint] = await Promise.all([text(helper.stderr as Readable), once(helper, 'close')]);
  throw new Error(`${complaint.trim()}\n${REQUIREMENTS}`);
}

function listOf(stdio: StdioOptions = 'pipe'): Exclude<StdioOptions, string> {
  return typeof stdio === 'string' ? [stdio, stdio, stdio] : Object.assign(['pipe', 'pipe', 'pipe'], stdio);
}
