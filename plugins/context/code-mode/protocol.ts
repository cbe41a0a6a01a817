import type { MessagePort } from 'node:worker_threads';

/** What a script's thread is started with. */
export interface Job {
  readonly code: string;
  readonly toolNames: readonly string[];
  readonly memoryMb: number;
  /** Takes `Report`s, and gives each `Answer` as JSON. */
  readonly port: MessagePort;
}

export interface CallReport {
  readonly type: 'call';
  readonly number: number;
  readonly name: string;
  readonly args: unknown;
}

export type Report =
  CallReport | { readonly type: 'print'; readonly text: string } | { readonly type: 'computing' | 'waiting' };

export interface Answer {
  readonly number: number;
  readonly content: string;
  readonly value?: unknown;
  readonly isError: boolean;
  /** The end of `content` is missing. */
  readonly isTooLong: boolean;
}
