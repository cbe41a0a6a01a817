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
 * On a busy machine it may be begun again. Each call costs about 0.1 ms.
 * @example const isMatch = withinCpuTime(30, () => pattern.test(text));
 */
export function withinCpuTime<Value>(ms: number, work: () => Value, problem = `It did not finish in ${ms} ms.`): Value {
  const { script, context } = runner();
  // The system's limit goes by the clock, which also runs while other programs have the processor.
  for (const before = process.cpuUsage(); process.cpuUsage(before).user < ms * 800; ) {
    try {
      return script.runInContext(Object.assign(context, { work }), { timeout: ms });
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw error;
    } finally {
      context.work = undefined;
    }
  }
  throw new TimeoutError(problem);
}
