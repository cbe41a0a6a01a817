import pLimit from 'p-limit';
import type { ToolContext, WorkerModule } from 'toolpack-runtime/plugin';
import type { Operations } from './analysis.worker.js';

export type Ask = <Name extends keyof Operations>(
  context: ToolContext,
  name: Name,
  ...args: Parameters<Operations[Name]>
) => Promise<Awaited<ReturnType<Operations[Name]>>>;

/** Puts questions to the parsers and compilers. One at a time, so that each finds the same warm thread. */
export function analyzerOn(worker: WorkerModule, isConfined: boolean): Ask {
  const inTurn = pLimit(1);
  return ({ signal, workspaceRoot }, name, ...args) =>
    inTurn(() => worker.run('answer', { name, args, within: isConfined ? workspaceRoot : undefined }, { signal }));
}
