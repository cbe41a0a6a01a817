import { existsSync, realpathSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { homedir } from 'node:os';
import { basename, dirname, join, relative, resolve, sep } from 'node:path';
import type { Effect, Host, Kernel } from 'toolpack-runtime/plugin';
import type { IsolatedPack } from '../../kernel/loading/plugin-loader.js';
import { credentialsIn } from '../../plugins/safety/sandbox/hidden.js';
import { CONFIG_NAME, gitFilesIn, runtimeFilesOf, startUpFilesIn } from '../../plugins/safety/sandbox/protected.js';
import type { Layout } from '../../plugins/safety/sandbox/rules.js';
import { listedIn } from '../../plugins/safety/shared/address-policy.js';
import { FileView, SYSTEM_FILES } from '../../plugins/safety/shared/file-view.js';
import { contains, foldersAbove, realPlace } from '../../plugins/safety/shared/paths.js';

const CODE = /\.[cm]?[jt]sx?$/i;

const packageFoldersOf = (folder: string): string[] =>
  [folder, ...foldersAbove(folder)].map((above) => join(above, 'node_modules')).filter(existsSync);

/** What one pack may use. */
export class Grants {
  readonly hosts: readonly string[];
  readonly memoryMb: number;
  readonly variables: Record<string, string>;
  /** What its process can do, whatever its tools declare. */
  readonly effects: readonly Effect[];
  readonly #home: string;
  readonly #read: readonly string[];
  readonly #write: readonly string[];
  /** Where its code is. */
  readonly #folder: string;
  /** The folder that it was named by, unless that holds more than a pack. */
  readonly #ownFolder: readonly string[];

  constructor(
    { use, dir, local, isolate }: IsolatedPack,
    private readonly host: Host,
  ) {
    const { read = [], write = [], hosts = [], env = [], memoryMb = 256 } = isolate;
    // Throws on an entry that it cannot read.
    listedIn(hosts, 'isolate.hosts');
    this.#home = host.env.HOME ?? homedir();
    const placed = (path: string): string => resolve(isolate.dir, path.replace(/^~(?=\/|$)/, this.#home));
    [this.#read, this.#write, this.hosts, this.memoryMb] = [read.map(placed), write.map(placed), hosts, memoryMb];
    const given = Array.isArray(env) ? env.map((name) => [name, host.env[name]]) : Object.entries(env);
    this.variables = Object.fromEntries(given.filter(([, value]) => value !== undefined));
    this.effects = [read.length > 0 && 'read', write.length > 0 && 'write', hosts.length > 0 && 'network'].filter(
      (effect): effect is Effect => effect !== false,
    );

    this.#folder = local ? dirname(local.file) : dir;
    const named = resolve(dir, use);
    const isOwn = local && named !== local.file && contains(named, local.file);
    this.#ownFolder = isOwn && ![host.cwd, dir, this.#home].some((other) => contains(named, other)) ? [named] : [];
  }

  get canWriteConfig(): boolean {
    return this.#write.some((path) => contains(path, this.host.cwd));
  }

  /** The host's own, where the pack can see it or something in it, so that relative paths mean the same. */
  folderToRunIn(view: FileView): string | undefined {
    const { cwd } = this.host;
    const isGranted = [...this.#read, ...this.#write].some((path) => contains(cwd, path) && existsSync(path));
    return isGranted || view.accessTo(cwd) !== 'none' ? cwd : undefined;
  }

  /** The bundler runs in the host, and would read for the pack whatever it imports. */
  async importCheck(): Promise<(file: string) => void> {
    const { view } = await this.layout([]);
    return (file) => {
      const way = relative(this.#folder, file).split(sep);
      const isOwnCode =
        CODE.test(file) && !CONFIG_NAME.test(basename(file)) && !way.some((part) => part.startsWith('.'));
      if (isOwnCode || view.accessTo(realpathSync(file)) !== 'none') return;
      throw new Error(
        `An isolated pack can import only the code in its own folder, and what "read" grants: not ${file}`,
      );
    };
  }

  /** Nothing is writable without the kernel, which knows the files that must never be. */
  async layout(programs: readonly string[], kernel?: Kernel): Promise<Layout> {
    const packages = [this.#folder, ...programs].flatMap(packageFoldersOf);
    for (const path of [...this.#read, ...this.#write]) await this.#mustNotLeadAway(path);
    const view = new FileView();
    const grant = (): void => {
      view.grant(kernel ? 'write' : 'read', this.#write);
      view.grant('read', [
        ...SYSTEM_FILES.filter(() => programs.length > 0),
        ...programs,
        ...packages,
        ...this.#ownFolder,
        ...this.#read,
      ]);
    };
    for (const path of this.#write) if (!existsSync(path)) await mkdir(path, { recursive: true });
    grant();
    // Only a grant that names one of these shows it.
    view.restrict('none', [...credentialsIn(this.#home), join(this.host.cwd, '.toolpack')]);
    grant();
    if (!kernel) return { view, guarded: [] };

    const gitFiles = (await Promise.all(this.#write.map(gitFilesIn))).flat();
    const guarded = [...gitFiles, ...runtimeFilesOf(kernel, this.host.cwd), ...startUpFilesIn(this.#home), ...packages];
    view.restrict('read', guarded);
    return { view, guarded };
  }

  /** Whatever can write in the project could otherwise point a grant at any place. */
  async #mustNotLeadAway(path: string): Promise<void> {
    const { cwd } = this.host;
    if (contains(cwd, path) && !contains(await realPlace(cwd), await realPlace(path)))
      throw new Error(`${path} leads out of ${cwd} through a symlink. Grant the place that it leads to.`);
  }
}
