import type { ImagePart, ToolCall } from './entries.js';

export const EFFECTS = ['read', 'write', 'shell', 'network'] as const;
export type Effect = (typeof EFFECTS)[number];

/** What a tool returns when text is not enough. */
export interface ToolOutput {
  readonly type: 'tool_output';
  /** What the model reads. */
  readonly content: string;
  readonly images?: readonly ImagePart[];
  readonly isError?: boolean;
  /** The same result as data, for programs. The model does not see it. */
  readonly value?: unknown;
  /** Of a command that did not exit with 0, for people. That is an answer, and no error of the tool. */
  readonly exitCode?: number;
}

/** What a `toolExecute` tap gives in place of the tool's own work. */
export type ToolAnswer = Omit<ToolOutput, 'type'> & Pick<ToolResult, 'error'>;

export type ToolFailure = 'unknown_tool' | 'invalid_arguments' | 'denied' | 'failed' | 'timeout' | 'aborted';

/** The end of one call. */
export interface ToolResult extends Omit<ToolCall, 'malformed'>, Pick<ToolOutput, 'exitCode'> {
  readonly content: string;
  readonly images?: readonly ImagePart[];
  readonly isError: boolean;
  readonly failure?: ToolFailure;
  /** What the tool returned, or the `value` of its `ToolOutput`. */
  readonly value?: unknown;
  /** What the tool or a tap threw, with its stack and cause. It is not enumerable, and is never stored or sent. */
  readonly error?: unknown;
  /** In milliseconds. */
  readonly duration: number;
}

/** `content` holds the values of a question's `form`. A yes without it fills in no form. */
export type ApprovalAnswer =
  | boolean
  | { readonly approved: boolean; readonly reason?: string; readonly content?: Readonly<Record<string, unknown>> };

/** A call that has not run, and waits for a person's answer. It has its tool's arguments, before any `parse`. */
export interface PendingApproval extends Omit<ToolCall, 'malformed'> {
  readonly question: string;
  /** What the tool's `preview` says that the call would do. */
  readonly preview?: string;
}
