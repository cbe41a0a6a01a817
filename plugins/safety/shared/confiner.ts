import type { ChildProcess } from 'node:child_process';
import type { Server } from 'node:net';
import type { ProcessLaunch, ProcessOptions } from 'toolpack-runtime/plugin';
import type { FileView } from './file-view.js';

export type Program = Pick<ProcessLaunch, 'command' | 'args' | 'cwd' | 'env'>;

/** One operating system's way to confine processes. Those that it starts share a temporary folder and a network. */
export interface Confiner {
  /** What the processes call their temporary folder. */
  readonly temporaryFolder: string;
  /** Opens a port of 127.0.0.1 that the processes can reach. */
  listen(): Promise<Server>;
  spawn(program: Program, view: FileView, options: Omit<ProcessOptions, 'run'>): Promise<ChildProcess>;
  close(): void;
}
