import { AsyncLocalStorage } from 'node:async_hooks';

interface Work {
  /** Cleared when the work ends, since timers and watchers that it started keep its context. */
  onChange?: () => void;
  readonly outer?: Work;
}

/** Tells a change that some piece of work made, by whatever route, from one that only happened meanwhile. */
export class ChangeTracker {
  readonly #context = new AsyncLocalStorage<Work>();

  async track<Value>(work: () => Promise<Value>, onChange: () => void): Promise<Value> {
    const outer = this.#context.getStore();
    const tracked: Work = { onChange, outer: outer?.onChange && outer };
    try {
      return await this.#context.run(tracked, work);
    } finally {
      tracked.onChange = undefined;
    }
  }

  changed(): void {
    for (let work = this.#context.getStore(); work; work = work.outer) work.onChange?.();
  }

  stop(): void {
    this.#context.disable();
  }
}
