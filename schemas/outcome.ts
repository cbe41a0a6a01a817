import type { Entry } from './entries.js';
import type { SDKError } from './errors.js';
import type { FinishReason } from './model.js';
import type { PendingApproval } from './tools.js';
import type { TokenUsage } from './usage.js';

/** How a strategy ended its run. */
export interface RunOutcome {
  /** The final answer. */
  readonly text: string;
  readonly finishReason: FinishReason;
  /** The setting that cut the run short, such as `maxToolRounds`. */
  readonly limitReached?: string;
  /** The checked answer of a run that was given a schema for it. */
  readonly output?: unknown;
  /** In a run with `approvals`, the calls that wait for an answer. */
  readonly pendingApprovals?: readonly PendingApproval[];
}

export interface RunResult extends RunOutcome {
  /** The entries that the run added. */
  readonly entries: readonly Entry[];
  readonly usage: TokenUsage;
  /** The mode that it ended in. */
  readonly mode?: string;
}

export interface RunEnd {
  readonly status: 'completed' | 'failed' | 'aborted';
  readonly usage: TokenUsage;
  readonly outcome?: RunOutcome;
  readonly error?: SDKError;
}
