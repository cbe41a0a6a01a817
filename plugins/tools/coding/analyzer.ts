import pLimit, { type LimitFunction } from 'p-limit';
import type { ToolContext, WorkerModule } from 'toolpack-runtime/plugin';
import type { Operations } from './analysis.worker.js';

export type Ask = <Name extends keyof Operations>(
  context: ToolContext,
  name: Name,
  ...args: Parameters<Operations[Name]>
) => Promise<Awaited<ReturnType<Operations[Name]>>>;

/** These read one file at a time, so they go to a second thread rather than wait for a whole project to compile. */
const SYNTACTIC: readonly (keyof Operations)[] = ['symbols', 'imports', 'exports', 'nameAt', 'occurrences'];

/** Puts questions to the parsers and compilers. In each lane one at a time, so that each finds the same warm thread. */
export function analyzerOn(open: () => WorkerModule, isConfined: boolean): Ask {
  const lane = (): { worker: WorkerModule; inTurn: LimitFunction } => ({ worker: open(), inTurn: pLimit(1) });
  const [main, side] = [lane(), lane()];
  return ({ signal, workspaceRoot }, name, ...args) => {
    const { worker, inTurn } = SYNTACTIC.includes(name) && main.inTurn.activeCount > 0 ? side : main;
    return inTurn(() =>
      worker.run('answer', { name, args, within: isConfined ? workspaceRoot : undefined }, { signal }),
    );
  };
}
