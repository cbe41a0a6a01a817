import type { AssistantEntry, Entry, ToolCall } from './entries.js';
import type { FinishReason } from './model.js';
import type { RunEnd } from './outcome.js';
import type { ToolResult } from './tools.js';
import type { TokenUsage } from './usage.js';

/** Why a run was started: for a caller's request, or by another run, to plan, do a step, summarise or do a task. */
export type RunPurpose = 'request' | 'plan' | 'step' | 'summary' | 'task';

/** The fields of every event, by type. A plugin that emits events of its own augments it. */
export interface RunEvents {
  run_start: { parentId?: string; purpose?: RunPurpose };
  model_start: { provider: string; model: string };
  text_delta: { text: string };
  reasoning_delta: { text: string };
  tool_call_start: { id: string; name: string };
  tool_call_delta: { id: string; json: string };
  model_end: { entry: AssistantEntry; finishReason: FinishReason; usage: TokenUsage; duration: number };
  /** One attempt failed. If it is tried again, another `model_start` follows. */
  model_error: { code: string; message: string };
  /** The next attempt comes in `ms` milliseconds. `reason` is the failure's message. */
  model_wait: { ms: number; reason: string };
  tool_start: { call: ToolCall };
  /** A running call says how far it has come. `id` is the call's. */
  tool_progress: { id: string; progress: number; total?: number; message?: string };
  tool_end: { result: ToolResult };
  /** The call `callId` has handed the conversation to another mode, which holds from the next round on. */
  handoff: { from: string; to: string; callId: string };
  /** From now on, `standIns` are sent in place of the first `count` of the run's entries. */
  compacted: { count: number; standIns: readonly Entry[] };
  run_end: Pick<RunEnd, 'status' | 'usage' | 'outcome'> & { error?: { code: string; message: string } };
}

/** An event before its run has marked it. */
export type EventBody = { [Type in keyof RunEvents]: { type: Type } & RunEvents[Type] }[keyof RunEvents];

/** Something that happened in a run. Every API is a fold or a projection of these. */
export type RunEvent = Readonly<EventBody & { runId: string }>;
