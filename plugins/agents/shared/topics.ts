/** Sets of listeners, by key. A key without listeners takes no memory. */
export class Topics<Listener> {
  readonly #listeners = new Map<string, Set<Listener>>();

  /** Returns the way to remove it. */
  add(key: string, listener: Listener): () => void {
    const listeners = this.#listeners.get(key) ?? new Set();
    this.#listeners.set(key, listeners.add(listener));
    return () => {
      if (listeners.delete(listener) && listeners.size === 0) this.#listeners.delete(key);
    };
  }

  of(key: string): Listener[] {
    return [...(this.#listeners.get(key) ?? [])];
  }

  keys(): string[] {
    return [...this.#listeners.keys()];
  }
}
