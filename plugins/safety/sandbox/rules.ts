import { existsSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { homedir, tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { expandVariables, fault, type Host, type Kernel, type SandboxGrants } from 'toolpack-runtime/plugin';
import { FileView, SYSTEM_FILES } from '../shared/file-view.js';
import { contains } from '../shared/paths.js';
import { credentialsIn, filesOfStore, isWithheld, MACHINE_SECRETS } from './hidden.js';
import { CACHES, gitFilesIn, installedFor, runtimeFilesOf, startUpFilesIn } from './protected.js';
import type { Config } from './settings.js';

export interface Layout {
  readonly view: FileView;
  /** The paths that must stay as they are, or stay missing: as they were named, and where that leads. */
  readonly guarded: readonly string[];
}

/** What the settings come to for one process. */
export class Rules {
  readonly #home: string;

  constructor(
    private readonly kernel: Kernel,
    private readonly host: Host & { readonly workspaceRoot: string },
    private readonly config: Config,
  ) {
    this.#home = host.env.HOME ?? homedir();
  }

  /** `own` adds to the settings. Without a workspace, only what they grant is writable. */
  async layoutFor(workspace: string | undefined, own: SandboxGrants = {}): Promise<Layout> {
    const { kernel, config } = this;
    const { cwd } = this.host;
    const pathsOf = (key: 'allowWrite' | 'allowRead' | 'denyRead'): string[] =>
      [...(config[key] ?? []), ...(own[key] ?? [])].map((path) => resolve(cwd, path.replace(/^~(?=\/|$)/, this.#home)));
    const writable = [...(workspace ? [workspace] : []), ...pathsOf('allowWrite')];

    const view = new FileView();
    view.grant('read', config.hasTenants ? SYSTEM_FILES : ['/']);
    view.restrict('none', ['/tmp', tmpdir(), ...MACHINE_SECRETS, ...this.#serversOwn()]);
    view.grant('write', writable);
    view.grant('read', [...SYSTEM_FILES, ...(config.allowedPaths ?? [])]);
    const hidden = [...credentialsIn(this.#home), ...this.#stores(workspace), ...pathsOf('denyRead')];
    view.restrict('none', hidden);
    view.grant('read', pathsOf('allowRead'));

    // The runtime imports packages on first use, so a changed one would run outside at the very next call.
    const modules = [...new Set(installedFor(kernel, cwd).map(({ modules }) => modules))].filter(
      (folder) => view.isWritable(folder) && !writable.includes(folder),
    );
    const caches = modules
      .flatMap((folder) => CACHES.map((name) => join(folder, name)))
      .filter((cache) => view.isWritable(cache));
    const guarded = [
      ...modules,
      ...(await Promise.all(writable.map(gitFilesIn))).flat(),
      ...runtimeFilesOf(kernel, cwd),
      ...startUpFilesIn(this.#home),
    ];
    if (workspace) await this.#makeGlobFolders(workspace);
    const reals = view.restrict('read', guarded);
    // One that cannot be made stays read-only.
    await Promise.allSettled(caches.filter((cache) => !existsSync(cache)).map((cache) => mkdir(cache)));
    view.grant('write', caches);
    return { view, guarded: [...new Set([...guarded, ...reals])] };
  }

  /** A command's variables, less those of the host that it has no business with. */
  variablesFor(given: Readonly<Record<string, string>>, temporaryFolder: string): Record<string, string> {
    const { hasTenants = false, allowEnv = [] } = this.config;
    const { env } = this.host;
    const kept = Object.entries(given).filter(
      ([name, value]) => env[name] !== value || allowEnv.includes(name) || !isWithheld(name, value, hasTenants),
    );
    return { ...(hasTenants && { HOME: temporaryFolder }), ...Object.fromEntries(kept) };
  }

  /** The server's own folders, hidden by name since they may lie among the system's files, as /usr/src/app does. */
  #serversOwn(): string[] {
    const { cwd, workspaceRoot } = this.host;
    return this.config.hasTenants ? [cwd, workspaceRoot, this.#home] : [];
  }

  /** The store and the tenants' workspaces, also those of a server that was once started in this folder. */
  #stores(workspace: string | undefined): string[] {
    const { dataPath = '', workspaces = {}, hasTenants } = this.config;
    const { cwd, env } = this.host;
    const named = Object.values(workspaces).filter((folder) => folder !== workspace);
    return [
      ...(dataPath ? filesOfStore(resolve(cwd, expandVariables(dataPath, env))) : []),
      ...filesOfStore(join(cwd, '.toolpack', 'agents.db')),
      join(this.host.workspaceRoot, '.toolpack', 'workspaces'),
      ...(hasTenants ? [...named, ...this.kernel.sources().config.keys()] : []),
    ];
  }

  /** Only what exists can be made read-only, and a new file under a glob would be loaded at once. */
  async #makeGlobFolders(workspace: string): Promise<void> {
    for (const folder of this.kernel.sources().globFolders) {
      if (contains(folder, workspace)) {
        const problem = `A glob in the plugin list covers all of ${folder}, so a command could write a plugin.`;
        throw fault('SANDBOX_UNAVAILABLE', `${problem} Move the plugins into a folder of their own.`);
      }
      if (contains(workspace, folder)) await mkdir(folder, { recursive: true });
    }
  }
}
