import type {
  ApprovalRequests,
  Effect,
  McpServerConfig,
  Plan,
  PlanStep,
  TokenUsage,
  ToolResult,
} from 'toolpack-runtime/plugin';

/** The definition of an agent, and the owner of its conversation. Times are in milliseconds since 1970. */
export interface ImageRecord {
  readonly imageId: string;
  readonly containerId: string;
  readonly sessionId: string;
  readonly name: string;
  readonly description?: string;
  readonly systemPrompt?: string;
  /** A server without a `command` or a `url` is the one of that name in the config's `mcpServers`. */
  readonly mcpServers?: Readonly<Record<string, Omit<McpServerConfig, 'name'>>>;
  readonly customData?: Readonly<Record<string, unknown>>;
  readonly createdAt: number;
  readonly updatedAt: number;
}

/** What a list of images shows of each conversation. */
export interface ImageActivity {
  /** When a turn last ended, asked or was answered. */
  readonly at: number;
  /** While a question is open: when it expires. */
  readonly waitsUntil?: number;
}

export interface AgentIds extends Pick<ImageRecord, 'imageId' | 'containerId' | 'sessionId'> {
  readonly agentId: string;
}

export interface AgentInfo extends AgentIds {
  readonly lifecycle: 'running' | 'stopped' | 'destroyed';
}

export type UserPart =
  | { readonly type: 'text'; readonly text: string }
  | { readonly type: 'image'; readonly data: string; readonly mediaType: string }
  | { readonly type: 'image'; readonly url: string }
  | { readonly type: 'file'; readonly data: string; readonly mediaType: string; readonly filename?: string };

export type AssistantPart =
  | { readonly type: 'text'; readonly text: string }
  | { readonly type: 'thinking'; readonly reasoning: string }
  | {
      readonly type: 'tool-call';
      readonly id: string;
      readonly name: string;
      readonly input: Readonly<Record<string, unknown>>;
    };

interface MessageBase {
  readonly id: string;
  /** The id of the user's message that began the turn. */
  readonly turnId: string;
  readonly timestamp: number;
}

export interface UserMessage extends MessageBase {
  readonly role: 'user';
  readonly subtype: 'user';
  readonly content: string | readonly UserPart[];
}

export interface AssistantMessage extends MessageBase {
  readonly role: 'assistant';
  readonly subtype: 'assistant';
  /** A string when the reply is text alone. */
  readonly content: string | readonly AssistantPart[];
  readonly model?: string;
  readonly usage?: TokenUsage;
  /** Of the model call, in milliseconds. */
  readonly duration?: number;
}

export interface ToolResultMessage extends MessageBase, Pick<ToolResult, 'failure' | 'exitCode'> {
  readonly role: 'tool';
  readonly subtype: 'tool-result';
  readonly toolCallId: string;
  readonly toolResult: {
    readonly type: 'tool-result';
    readonly id: string;
    readonly name: string;
    readonly output: { readonly type: 'text' | 'error-text'; readonly value: string };
  };
  /** Of the call, in milliseconds. */
  readonly duration?: number;
  readonly innerCalls?: readonly InnerCall[];
}

/** A call that a script has made. */
export interface InnerCall extends Pick<ToolResult, 'exitCode'> {
  readonly name: string;
  /** The start of its arguments, as JSON. */
  readonly gist: string;
  readonly isError: boolean;
}

export interface ErrorMessage extends MessageBase {
  readonly role: 'error';
  readonly subtype: 'error';
  readonly content: string;
  readonly errorCode: string;
}

/** A message of a conversation, as clients see it. */
export type AgentMessage = UserMessage | AssistantMessage | ToolResultMessage | ErrorMessage;

/** A plan without its dates and responses. */
export interface PlanOutline extends Pick<Plan, 'id' | 'summary' | 'status'> {
  readonly steps: readonly Pick<PlanStep, 'id' | 'number' | 'description' | 'status'>[];
  /** Its turn was stopped or cut short before its end. */
  readonly isInterrupted?: boolean;
}

/** A question that waits for a person. */
export interface Approval {
  readonly approvalId: string;
  /** `tool`, `plan`, `step`, or a plugin's own. */
  readonly kind: string;
  readonly question: string;
  readonly toolCallId?: string;
  readonly toolName?: string;
  readonly input?: Readonly<Record<string, unknown>>;
  readonly effects?: readonly Effect[];
  /** What the call would do: a unified diff, or a sentence. */
  readonly preview?: string;
  /** The rules that "always" would mean, if any can stand for the call. */
  readonly always?: ApprovalRequests['tool']['always'];
  readonly plan?: PlanOutline;
  /** When it is refused for want of an answer, in milliseconds since 1970. */
  readonly expiresAt?: number;
}

export interface Decision {
  readonly approvalId: string;
  readonly approved: boolean;
  readonly reason?: string;
}

export type TurnStatus = 'completed' | 'interrupted' | 'failed';

export interface TurnSummary {
  readonly turnId: string;
  readonly status: TurnStatus;
  /** With what left no message: planning, compaction and sub-agents. */
  readonly usage?: TokenUsage;
  /** The setting that cut the turn short, such as `maxToolRounds`. */
  readonly limitReached?: string;
  /** What is wrong with the last reply of a turn that completed. */
  readonly shortfall?: 'max_tokens' | 'content_filter' | 'empty';
}
