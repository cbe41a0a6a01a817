import { AsyncLocalStorage } from 'node:async_hooks';

interface Work {
  /** Cleared when the work ends, since timers and watchers that it started keep its context. */
  onChange?: () => void;
  readonly outer?: Work;
}

/** Tells a change that some piece of work made, by whatever route, from one that only happened meanwhile. */
export class ChangeTracker {
  readonly #context = new AsyncLocalStorage<Work>();
  #active = 0;

  async track<Value>(work: () => Promise<Value>, onChange: () => void): Promise<Value> {
    const outer = this.#context.getStore();
    const tracked: Work = { onChange, outer: outer?.onChange && outer };
    this.#active++;
    try {
      return await this.#context.run(tracked, work);
    } finally {
      tracked.onChange = undefined;
      // Before Node 24 an enabled storage slows every promise of the process, and is never collected.
      if (--this.#active === 0) this.#context.disable();
    }
  }

  changed(): void {
    for (let work = this.#context.getStore(); work; work = work.outer) work.onChange?.();
  }
}
