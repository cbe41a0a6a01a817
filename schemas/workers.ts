import type { Transferable } from 'node:worker_threads';

export interface WorkerCall {
  /** Counted from the call, so it includes waiting for a thread and starting one. */
  readonly timeoutMs?: number;
  readonly signal?: AbortSignal;
  /** Parts of the input to move instead of copying, such as a `MessagePort` to talk over. */
  readonly transfer?: readonly Transferable[];
}

/** The threads of one module. They start with the first call, and keep the module's state between calls. */
export interface WorkerModule {
  /**
   * Calls an exported function with `input`. The input and the result cross as structured clones.
   * The time limit and an abort end the thread, and reject with a `TimeoutError` or an `AbortError`.
   */
  run<Result = unknown>(name: string, input?: unknown, call?: WorkerCall): Promise<Result>;
  close(): Promise<void>;
}

/** Runs work off the main thread, where it can be stopped. Modules may be TypeScript or JavaScript. */
export interface Workers {
  /** Whoever opens a module closes it. Calls beyond `maxThreads`, which by default suits the cores, wait their turn. */
  open(module: URL, options?: { readonly maxThreads?: number }): WorkerModule;
  /** The path of a file that Node can run for the module, for work that needs a process of its own. */
  compile(module: URL): Promise<string>;
}

declare module './plugin.js' {
  interface Services {
    workers: Workers;
  }
}
