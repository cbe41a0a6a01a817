import type { TokenUsage } from 'toolpack-runtime/plugin';
import type {
  AgentIds,
  Approval,
  AssistantMessage,
  Decision,
  ErrorMessage,
  PlanOutline,
  ToolResultMessage,
  TurnStatus,
  TurnSummary,
  UserMessage,
} from './records.js';

export type StopReason =
  'end_turn' | 'max_tokens' | 'tool_use' | 'stop_sequence' | 'content_filter' | 'error' | 'other';

type Call = { toolCallId: string; toolName: string };
type Input = { input: Readonly<Record<string, unknown>> };
type Failure = { message: string; errorCode?: string };

/** The `data` of every event of an agent, by type. */
export interface AgentEvents {
  message_start: { messageId: string; model: string };
  text_delta: { text: string };
  thinking_delta: { text: string };
  tool_use_start: Call;
  input_json_delta: { toolCallId: string; partialJson: string };
  tool_use_stop: Call & Input;
  tool_result: { toolCallId: string; result: string; isError: boolean };
  message_delta: { usage: TokenUsage };
  message_stop: { stopReason: StopReason };
  interrupted: { reason: string };
  error: Failure;
  /** A custom driver threw. `error` follows. */
  error_received: Failure;

  user_message: UserMessage;
  assistant_message: AssistantMessage;
  tool_result_message: ToolResultMessage;
  error_message: ErrorMessage;

  conversation_start: { messageId: string };
  conversation_responding: Record<string, never>;
  conversation_end: { reason: TurnStatus };
  tool_planned: Call;
  tool_executing: Call & Input;
  /** A running call says how far it has come. A command's `message` is the end of its output so far. */
  tool_progress: { toolCallId: string; progress: number; total?: number; message?: string };
  /** A request to a model has failed, and is tried again at `until`, in milliseconds since 1970. */
  retry_wait: { message: string; until: number };
  plan_updated: { plan: PlanOutline };
  /** The agent is in the mode `to` from now on. */
  handoff: { from: string; to: string };
  /** A turn that is carried on puts its open questions again, with `isRepeated`. */
  approval_request: Approval & { isRepeated?: boolean };
  approval_resolved: Decision;

  turn_request: { turnId: string };
  turn_response: TurnSummary & { duration: number };

  agent_created: AgentIds;
  /** Events were lost, or a half-written message is void. Read the messages again. */
  resync: Record<string, never>;
}

export type AgentEventType = keyof AgentEvents;

interface Envelope {
  readonly timestamp: number;
  readonly source: 'driver' | 'agent';
  readonly category: 'stream' | 'message' | 'state' | 'turn' | 'lifecycle';
  readonly intent: 'notification';
  readonly context: AgentIds;
  /** Counts the session's events, without gaps. */
  readonly seq: number;
  /** How many messages the session had before this event. Absent when the event is no part of a turn. */
  readonly position?: number;
}

export type AgentEvent<Type extends AgentEventType = AgentEventType> = {
  [Each in Type]: Envelope & { readonly type: Each; readonly data: Readonly<AgentEvents[Each]> };
}[Type];

/** The last event that a client has seen. Numbers only compare within one `feed`. */
export interface Cursor {
  readonly feed: string;
  readonly seq: number;
}

const CATEGORIES: Partial<Record<AgentEventType, Envelope['category']>> = {
  user_message: 'message',
  assistant_message: 'message',
  tool_result_message: 'message',
  error_message: 'message',
  conversation_start: 'state',
  conversation_responding: 'state',
  conversation_end: 'state',
  tool_planned: 'state',
  tool_executing: 'state',
  tool_progress: 'state',
  retry_wait: 'state',
  plan_updated: 'state',
  handoff: 'state',
  approval_request: 'state',
  approval_resolved: 'state',
  turn_request: 'turn',
  turn_response: 'turn',
  agent_created: 'lifecycle',
  resync: 'lifecycle',
};

/** An event that the store has yet to number. */
export function agentEvent<Type extends AgentEventType>(
  type: Type,
  data: AgentEvents[Type],
  context: AgentIds,
  position?: number,
): AgentEvent {
  const category = CATEGORIES[type] ?? 'stream';
  const source = category === 'stream' ? 'driver' : 'agent';
  const intent = 'notification';
  return { type, timestamp: Date.now(), source, category, intent, data, context, seq: 0, position } as AgentEvent;
}
