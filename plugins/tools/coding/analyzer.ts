import pLimit from 'p-limit';
import type { WorkerModule } from 'toolpack-runtime/plugin';
import type { Operations } from './analysis.worker.js';

type Result<Name extends keyof Operations> = Awaited<ReturnType<Operations[Name]>>;

/** Puts questions to the parsers and compilers. One at a time, so that each finds the same warm thread. */
export class CodeAnalyzer {
  readonly #inTurn = pLimit(1);

  constructor(private readonly worker: WorkerModule) {}

  ask<Name extends keyof Operations>(
    signal: AbortSignal,
    name: Name,
    ...args: Parameters<Operations[Name]>
  ): Promise<Result<Name>> {
    return this.#inTurn(() => this.worker.run<Result<Name>>('answer', { name, args }, { signal }));
  }
}
