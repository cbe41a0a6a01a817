import type { ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, realpath, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fault, messageOf, type ProcessOptions } from 'toolpack-runtime/plugin';
import { Bubblewrap } from './bubblewrap.js';
import type { Confiner, Program } from './confiner.js';
import type { FileView } from './file-view.js';
import type { HostProxy } from './proxy.js';
import { Seatbelt } from './seatbelt.js';

/** The host's own proxy cannot be reached from inside, and its address may hold a password. */
const PROXY_VARIABLE = /_proxy$/i;

/** A temporary folder and a network, and the confined processes that share them. */
export class Sandbox {
  readonly #running = new Set<ChildProcess>();

  private constructor(
    private readonly folder: string,
    private readonly confiner: Confiner,
    readonly proxy: HostProxy | undefined,
  ) {}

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
    await rm(this.folder, { recursive: true, force: true, maxRetries: 3 });
  }
}

async function confinerFor(folder: string): Promise<Confiner> {
  if (process.platform === 'linux') return Bubblewrap.open(folder);
  if (process.platform === 'darwin') return new Seatbelt(folder);
  throw new Error(`There is none for ${process.platform}. On Windows, use WSL 2.`);
}
