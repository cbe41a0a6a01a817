import type { Context } from 'node:vm';
import { TimeoutError } from '../schemas/errors.js';
import { once } from './values.js';

// Not imported, so that the kit also loads in a browser and in Temporal's sandbox.
const vm = (): typeof import('node:vm') => process.getBuiltinModule('node:vm');
const runner = /* @__PURE__ */ once(() => ({
  script: new (vm().Script)('work()'),
  context: vm().createContext() as Context,
}));

/**
 * Runs synchronous work, such as a regular expression, and stops it with a `TimeoutError` after `ms` of processor time.
 * Work that was stopped may be begun again. Each call costs about 0.1 ms.
 * @example const isMatch = withinCpuTime(30, () => pattern.test(text));
 */
export function withinCpuTime<Value>(ms: number, work: () => Value, problem = `It did not finish in ${ms} ms.`): Value {
  const before = process.cpuUsage();
  let finished: Finished<Value>;
  // The system's limit goes by the clock, which also runs while other programs have the processor.
  while (!finished && process.cpuUsage(before).user < ms * 800) finished = attempt(ms, work);
  // The time may have gone to other threads or the garbage collector, so quick work gets a last chance.
  finished ??= attempt(Math.ceil(ms / 10), work);
  if (!finished) throw new TimeoutError(problem);
  return finished.value;
}

type Finished<Value> = { readonly value: Value } | undefined;

function attempt<Value>(timeout: number, work: () => Value): Finished<Value> {
  const { script, context } = runner();
  let finished: Finished<Value>;
  // Kept apart from the script's result: on a busy machine, Node reports a timeout even for work that has finished.
  context.work = (): void => {
    finished = { value: work() };
  };
  try {
    script.runInContext(context, { timeout });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw error;
  } finally {
    context.work = undefined;
  }
  return finished;
}
