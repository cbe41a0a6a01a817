import type { ChildProcess, SpawnOptions } from 'node:child_process';
import type { Scope } from './plugin.js';
import type { Run } from './run.js';
import type { SandboxGrants } from './sandbox.js';

/** A program that is about to start. No shell reads it, so a command line is `sh` with `-c` and the line. */
export interface ProcessLaunch {
  readonly command: string;
  readonly args: readonly string[];
  readonly cwd: string;
  /** All of its variables. Nothing is inherited. */
  readonly env: Readonly<Record<string, string>>;
  /** What it is started for. A plugin may name a purpose of its own. */
  readonly purpose: 'shell' | 'git' | 'search' | 'database' | 'mcp' | (string & {});
  /**
   * `false` keeps it out of the sandbox. `true`, or grants of its own, has it refused unless it is confined.
   * Without this, it is confined whenever the sandbox is on.
   */
  readonly sandbox?: boolean | SandboxGrants;
  /** Set by a tap that starts the process itself, in a sandbox or a container. It gets what the last tap has returned. */
  readonly start?: (launch: ProcessLaunch, options: Omit<ProcessOptions, 'run'>) => Promise<ChildProcess>;
}

export interface ProcessOptions extends Pick<SpawnOptions, 'stdio' | 'detached' | 'windowsVerbatimArguments'> {
  /** The run that it works for, which the taps then get as their second argument. */
  readonly run?: Run;
}

/** Starts child processes, so that `processSpawn` taps can see, change or refuse each one. */
export interface Processes {
  /** Resolves once the process runs. Ending it is up to the caller. */
  spawn(launch: ProcessLaunch, options?: ProcessOptions): Promise<ChildProcess>;
}

declare module './plugin.js' {
  interface Hooks {
    processSpawn: Hook<'waterfall', ProcessLaunch, never, Run | Scope>;
  }

  interface Services {
    processes: Processes;
  }
}
