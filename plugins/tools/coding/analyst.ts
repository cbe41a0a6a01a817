import { once } from 'node:events';
import type { Worker } from 'node:worker_threads';
import pLimit from 'p-limit';
import type { Answer, Operations } from './analysis.worker.js';

/** A warm language service holds hundreds of megabytes, so it does not stay for ever. */
export const IDLE_MINUTES = 10;

/** Node cannot start a worker from TypeScript, so code that runs from source uses the built one. */
const WORKER = new URL(
  `${import.meta.url.endsWith('.ts') ? '../../../dist' : '.'}/analysis.worker.js`,
  import.meta.url,
);

type Result<Name extends keyof Operations> = ReturnType<Operations[Name]> extends Promise<infer Value> ? Value : never;

/** Puts questions to the worker thread that holds the parsers and compilers, one at a time. */
export class Analyst {
  readonly #inTurn = pLimit(1);
  #worker: Worker | undefined;
  #idleTimer: NodeJS.Timeout | undefined;

  ask<Name extends keyof Operations>(
    signal: AbortSignal,
    name: Name,
    ...args: Parameters<Operations[Name]>
  ): Promise<Result<Name>> {
    return this.#inTurn(async (): Promise<Result<Name>> => {
      const threads = await import('node:worker_threads');
      signal.throwIfAborted();
      clearTimeout(this.#idleTimer);
      // The host's own flags, such as a loader or --input-type, are not meant for this file.
      this.#worker ??= new threads.Worker(WORKER, { execArgv: [] });
      const worker = this.#worker;
      worker.ref();
      worker.postMessage({ name, args });
      // A compiler cannot be interrupted, only ended. The next question starts another.
      const [answer] = (await once(worker, 'message', { signal }).catch(async (error: unknown) => {
        await this.close();
        throw error;
      })) as [Answer];
      worker.unref();
      this.#idleTimer = setTimeout(() => this.close(), IDLE_MINUTES * 60_000).unref();
      if ('failure' in answer) throw new Error(answer.failure);
      return answer.value as Result<Name>;
    });
  }

  async close(): Promise<void> {
    const worker = this.#worker;
    this.#worker = undefined;
    clearTimeout(this.#idleTimer);
    await worker?.terminate();
  }
}
