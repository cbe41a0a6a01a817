import type { Entry, ToolCall, ToolEntry } from '../schemas/entries.js';
import { callsOf } from './entries.js';

const INTERRUPTED = 'This call was interrupted before it returned. It may or may not have taken effect.';

/**
 * Takes a conversation's entries as they come, and lets them out so that each call is followed by exactly one result,
 * in call order.
 * @example
 * const order = new CallOrder();
 * const repaired = [...entries.flatMap((entry) => order.add(entry)), ...order.interrupt()];
 */
export class CallOrder {
  #open: { readonly call: ToolCall; readonly result?: ToolEntry }[] = [];

  /** Returns the entries that now have their place. A result waits for those before it, and a stray one is dropped. */
  add(entry: Entry): Entry[] {
    if (entry.role !== 'tool') {
      const placed = [...this.interrupt(), entry];
      this.#open = callsOf(entry).map((call) => ({ call }));
      return placed;
    }
    this.#open = this.#open.map((open) =>
      open.call.id === entry.callId && !open.result ? { ...open, result: entry } : open,
    );
    const waiting = this.#open.findIndex(({ result }) => !result);
    return this.#open.splice(0, waiting < 0 ? this.#open.length : waiting).flatMap(({ result }) => result ?? []);
  }

  isAwaiting(callId: string): boolean {
    return this.#open.some(({ call, result }) => call.id === callId && !result);
  }

  /** Returns the results that were waiting, and an error result for each call that has none. */
  interrupt(): ToolEntry[] {
    return this.#open
      .splice(0)
      .map(
        ({ call, result }) =>
          result ?? { role: 'tool', callId: call.id, name: call.name, content: INTERRUPTED, isError: true },
      );
  }

  /** Returns the results that were waiting, and leaves the calls that have none for someone else to answer. */
  handOver(): ToolEntry[] {
    return this.#open.splice(0).flatMap(({ result }) => result ?? []);
  }

  copy(): CallOrder {
    const copy = new CallOrder();
    copy.#open = [...this.#open];
    return copy;
  }
}
