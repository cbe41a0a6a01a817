import type { TapCall, TapTime } from 'toolpack-runtime/plugin';
import type { TapTotals } from '../shared/admin.js';

/** The figures of one tap. */
export class TapTimes {
  readonly #ended = { calls: 0, totalMs: 0, longestMs: 0, ownMs: 0, longestOwnMs: 0 };
  readonly #pending = new Set<TapCall>();

  begin(call: TapCall): void {
    this.#pending.add(call);
  }

  end({ ms }: TapTime, call: TapCall): void {
    // Otherwise it began in a version of the plugin that has been replaced.
    if (!this.#pending.delete(call)) return;
    const ended = this.#ended;
    ended.calls++;
    ended.totalMs += ms;
    ended.longestMs = Math.max(ended.longestMs, ms);
    ended.ownMs += call.ownMs;
    ended.longestOwnMs = Math.max(ended.longestOwnMs, call.ownMs);
  }

  totals(): TapTotals {
    const pendingMs = [...this.#pending].reduce((longest, { ownMs }) => Math.max(longest, ownMs), 0);
    return { ...this.#ended, pending: this.#pending.size, pendingMs };
  }
}
