import type { Entry, ToolCall, ToolEntry } from '../schemas/entries.js';
import { callsOf } from './entries.js';

export const INTERRUPTED = 'This call was interrupted before it returned. It may or may not have taken effect.';
export const NOT_BEGUN = 'This call was interrupted before it ran.';

/**
 * Takes a conversation's entries as they come, and lets them out so that each call is followed by exactly one result,
 * in call order.
 * @example
 * const order = new CallOrder();
 * const repaired = [...entries.flatMap((entry) => order.add(entry)), ...order.interrupt()];
 */
export class CallOrder {
  #open: { readonly call: ToolCall; readonly result?: ToolEntry }[] = [];
  readonly #mayHaveBegun: (callId: string) => boolean;

  /** `mayHaveBegun` decides what an interrupted call is told. By default, any of them may have taken effect. */
  constructor(mayHaveBegun: (callId: string) => boolean = () => true) {
    this.#mayHaveBegun = mayHaveBegun;
  }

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

  /** The calls of the last reply that have no result yet. */
  get awaited(): ToolCall[] {
    return this.#open.flatMap(({ call, result }) => (result ? [] : call));
  }

  /** Returns the results that were waiting, and an error result for each call that has none. */
  interrupt(): ToolEntry[] {
    return this.#open.splice(0).map(({ call, result }) => {
      const content = this.#mayHaveBegun(call.id) ? INTERRUPTED : NOT_BEGUN;
      return result ?? { role: 'tool', callId: call.id, name: call.name, content, isError: true };
    });
  }

  /** Returns the results that were waiting, and leaves the calls that have none for someone else to answer. */
  handOver(): ToolEntry[] {
    return this.#open.splice(0).flatMap(({ result }) => result ?? []);
  }

  copy(): CallOrder {
    const copy = new CallOrder(this.#mayHaveBegun);
    copy.#open = [...this.#open];
    return copy;
  }
}
