import type { ChangeRecord } from '../shared/admin.js';

declare module '../shared/admin.js' {
  interface TapTotals {
    /** Like `totalMs` and `longestMs`, less the time of the taps that it waited for. */
    readonly ownMs: number;
    readonly longestOwnMs: number;
    /** How many calls have not ended, and the longest own time among them so far. */
    readonly pending: number;
    readonly pendingMs: number;
  }

  interface Overview {
    /** What is broken now. One without a name is the config's. */
    readonly failures: readonly Pick<ChangeRecord, 'name' | 'error'>[];
  }
}
