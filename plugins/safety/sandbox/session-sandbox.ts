import type { ChildProcess } from 'node:child_process';
import { isAbsolute } from 'node:path';
import type { Logger, ProcessLaunch, ProcessOptions } from 'toolpack-runtime/plugin';
import { Sandbox } from '../shared/sandbox.js';
import type { Incidents } from './explain.js';
import type { Rules } from './rules.js';
import { prepareSweep } from './sweep.js';

/** The sandbox of one session, or of one process that works for none. It opens with its first process. */
export class SessionSandbox {
  #sandbox?: Promise<Sandbox>;
  #refusedHosts = new Set<string>();
  readonly #movedAside: string[] = [];

  constructor(
    private readonly workspace: string | undefined,
    private readonly hosts: readonly string[],
    private readonly log: Logger,
  ) {}

  async start(launch: ProcessLaunch, options: Omit<ProcessOptions, 'run'>, rules: Rules): Promise<ChildProcess> {
    const own = typeof launch.sandbox === 'object' ? launch.sandbox : {};
    // A program that a plugin brings along, such as ripgrep, may lie in a hidden folder.
    const allowRead = [...(own.allowRead ?? []), ...(isAbsolute(launch.command) ? [launch.command] : [])];
    const [sandbox, layout] = await Promise.all([this.#open(), rules.layoutFor(this.workspace, { ...own, allowRead })]);
    // A server gets only the variables that were configured for it.
    const env = launch.purpose === 'mcp' ? launch.env : rules.variablesFor(launch.env, sandbox.temporaryFolder);
    // The usual places of caches are read-only in the sandbox.
    const caches = {
      XDG_CACHE_HOME: `${sandbox.temporaryFolder}/cache`,
      npm_config_cache: `${sandbox.temporaryFolder}/npm`,
    };
    const cwd = this.workspace || layout.view.accessTo(launch.cwd) !== 'none' ? launch.cwd : sandbox.temporaryFolder;

    const sweep = prepareSweep(layout);
    const child = await sandbox.spawn({ ...launch, cwd, env: { ...env, ...caches } }, layout.view, options);
    return child.once('exit', () => {
      for (const place of sweep()) {
        this.#movedAside.push(place);
        this.log.warn(`A protected file appeared while a command ran in the sandbox. It was moved to ${place}.`);
      }
    });
  }

  takeIncidents(): Incidents {
    const refusedHosts = [...this.#refusedHosts];
    this.#refusedHosts.clear();
    return { refusedHosts, movedAside: this.#movedAside.splice(0) };
  }

  async close(): Promise<void> {
    await (await this.#sandbox?.catch(() => undefined))?.close();
  }

  /** A failure is forgotten, since the person may mend its cause. */
  async #open(): Promise<Sandbox> {
    this.#sandbox ??= Sandbox.open(this.hosts);
    const sandbox = await this.#sandbox.catch((error: unknown) => {
      this.#sandbox = undefined;
      throw error;
    });
    this.#refusedHosts = sandbox.proxy?.refused ?? this.#refusedHosts;
    return sandbox;
  }
}
