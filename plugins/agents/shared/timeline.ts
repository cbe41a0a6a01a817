import type { FinishReason, RunPurpose, TokenUsage, ToolFailure } from 'toolpack-runtime/plugin';
import type { TurnSummary } from './records.js';

/** One stretch of a turn. A figure that is absent is unknown, or not yet known. Times are in milliseconds. */
export interface Span {
  readonly kind: 'model' | 'tool' | 'wait';
  /** The model, the tool, or what was waited for: `queue`, `approval`, `retry` or `restart`. */
  readonly name: string;
  /** Of a model's span. `other` holds the tokens that belong to no attempt, such as those of embeddings. */
  readonly purpose?: RunPurpose | 'other';
  readonly startedAt: number;
  readonly duration?: number;
  readonly usage?: TokenUsage;
  /** Why a reply ended, or why a call failed. */
  readonly ending?: FinishReason | ToolFailure;
  readonly exitCode?: number;
  /** The error, or the question that was waited for. */
  readonly detail?: string;
}

/** All that one turn did. It has no `status` until it has ended. */
export interface Timeline extends Partial<TurnSummary> {
  readonly turnId: string;
  /** The start of its message. */
  readonly request: string;
  readonly startedAt: number;
  /** Up to its end, or to the last that is known of it. */
  readonly duration: number;
  /** The sum of its spans' usage, so a lower bound if a model's span has none. */
  readonly usage: TokenUsage;
  readonly error?: string;
  readonly spans: readonly Span[];
}
