import { AsyncLocalStorage } from 'node:async_hooks';
import { types } from 'node:util';
import { messageOf } from '../kit/errors.js';
import type { TapCall, TapTimer } from '../schemas/kernel.js';
import type { HookFunction, Tap } from './hooks.js';

/** Its own time stands still while it waits for other taps. */
class TimedCall implements TapCall {
  readonly began = performance.now();
  #waits = 0;
  #counted = 0;
  #since = this.began;

  constructor(
    readonly plugin: string,
    readonly index: number,
  ) {}

  get ownMs(): number {
    return this.#counted + (this.#waits > 0 ? 0 : performance.now() - this.#since);
  }

  pause(): void {
    this.#counted = this.ownMs;
    this.#waits++;
  }

  resume(): void {
    this.#since = performance.now();
    this.#waits--;
  }
}

/** Times taps, and tells the time that is a tap's own from that of the taps that it sets off. */
export class TapClock {
  readonly #caller = new AsyncLocalStorage<TimedCall>();
  #pending = 0;

  constructor(private readonly timers: () => Iterable<TapTimer>) {}

  /** The same tap, telling the timers of each call. Unless it `isAwaited`, its promise holds up no caller. */
  timed(tap: Tap, isAwaited: boolean): Tap {
    const [plugin, index] = [tap.owner.candidate.name, tap.owner.taps.indexOf(tap)];
    const handler: HookFunction = (subject, scope) => {
      const timers = [...this.timers()];
      if (timers.length === 0) return tap.handler(subject, scope);
      const caller = this.#caller.getStore();
      caller?.pause();
      const call = new TimedCall(plugin, index);
      this.#pending++;
      tell(timers, (timer) => timer.begin?.(call));
      const end = (): void => {
        call.pause();
        if (isAwaited) caller?.resume();
        if (--this.#pending === 0) this.rest();
        const time = { plugin, index, ms: performance.now() - call.began };
        tell(timers, (timer) => timer.record(time, call));
      };
      let result: unknown;
      try {
        result = this.#caller.run(call, tap.handler, subject, scope);
        return result;
      } finally {
        if (!isAwaited) caller?.resume();
        if (types.isPromise(result)) result.then(end, end);
        else end();
      }
    };
    return { ...tap, handler };
  }

  /** Before Node 24 an enabled storage slows every promise of the process. The next timed call enables it again. */
  rest(): void {
    this.#caller.disable();
  }
}

function tell(timers: readonly TapTimer[], news: (timer: TapTimer) => void): void {
  for (const timer of timers) {
    try {
      news(timer);
    } catch (error) {
      process.emitWarning(`A tap timer failed: ${messageOf(error)}`);
    }
  }
}
