import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, realpath, rm } from 'node:fs/promises';
import type { Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fault, messageOf, type ProcessOptions } from 'toolpack-runtime/plugin';
import { Bubblewrap, PROGRAM_FOLDERS } from './bubblewrap.js';
import type { Confiner, Program } from './confiner.js';
import type { FileView } from './file-view.js';
import type { HostProxy } from './proxy.js';
import { Seatbelt } from './seatbelt.js';

/** The host's own proxy cannot be reached from inside, and its address may hold a password. */
const PROXY_VARIABLE = /_proxy$/i;

/** A temporary folder and a network, and the confined processes that share them. */
export class Sandbox {
  readonly #running = new Set<ChildProcess>();
  readonly #removeFolder: () => Promise<void>;

  private constructor(
    folder: string,
    private readonly confiner: Confiner,
    readonly proxy: HostProxy | undefined,
  ) {
    this.#removeFolder = removerOf(folder);
  }

  static async open(hosts: readonly string[]): Promise<Sandbox> {
    const folder = await realpath(await mkdtemp(join(tmpdir(), 'toolpack-sandbox-')));
    let confiner: Confiner | undefined;
    try {
      confiner = await confinerFor(folder);
      if (hosts.length === 0) return new Sandbox(folder, confiner, undefined);
      const { HostProxy } = await import('./proxy.js');
      return new Sandbox(folder, confiner, new HostProxy(hosts, await confiner.listen()));
    } catch (error) {
      confiner?.close();
      await rm(folder, { recursive: true });
      throw fault('SANDBOX_UNAVAILABLE', `Nothing was run, because no sandbox can start. ${messageOf(error)}`, error);
    }
  }

  get temporaryFolder(): string {
    return this.confiner.temporaryFolder;
  }

  async spawn(program: Program, view: FileView, options: Omit<ProcessOptions, 'run'>): Promise<ChildProcess> {
    const kept = Object.entries(program.env).filter(([name]) => !PROXY_VARIABLE.test(name));
    const env = { ...Object.fromEntries(kept), ...this.proxy?.variables, TMPDIR: this.temporaryFolder };
    const child = await this.confiner.spawn({ ...program, env }, view, options);
    this.#running.add(child);
    return child.once('exit', () => this.#running.delete(child));
  }

  /** Ends whatever still runs in it. */
  async close(): Promise<void> {
    this.confiner.close();
    this.proxy?.close();
    const exits = [...this.#running].map((child) => {
      child.ref();
      child.kill('SIGKILL');
      return once(child, 'exit');
    });
    await Promise.all(exits);
    await this.#removeFolder();
  }
}

/** A shell waits to remove the folder, so that it also goes when this process is killed. Go's cache is one that needs the `chmod`. */
function removerOf(folder: string): () => Promise<void> {
  const script = 'read -r _; rm -rf "$0" || { chmod -R u+rwx "$0"; rm -rf "$0"; }';
  const shell = spawn('/bin/sh', ['-c', script, folder], {
    detached: true,
    cwd: '/',
    env: { PATH: PROGRAM_FOLDERS.join(':') },
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  const ended = once(shell, 'exit').catch(() => {});
  for (const handle of [shell, shell.stdin as Socket | null]) handle?.unref();
  return async () => {
    shell.ref();
    shell.stdin?.destroy();
    await ended;
  };
}

async function confinerFor(folder: string): Promise<Confiner> {
  if (process.platform === 'linux') return Bubblewrap.open(folder);
  if (process.platform === 'darwin') return new Seatbelt(folder);
  throw new Error(`There is none for ${process.platform}. On Windows, use WSL 2.`);
}
