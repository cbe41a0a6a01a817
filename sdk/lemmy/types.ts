import type { AssistantEntry } from 'toolpack-runtime/plugin';

export interface ToolCall {
  id: string;
  name: string;
  arguments: Record<string, unknown>;
}

export interface ToolResult {
  toolCallId: string;
  content: string;
  isError?: boolean;
  attachments?: Attachment[];
}

export interface Attachment {
  type: 'image';
  /** A string is base64. */
  data: string | Uint8Array;
  mimeType: string;
  name?: string;
}

export interface AskInput {
  content?: string;
  toolResults?: ToolResult[];
  attachments?: Attachment[];
}

export interface Tokens {
  input: number;
  output: number;
}

export interface UserMessage extends AskInput {
  role: 'user';
  timestamp: Date;
}

export interface AssistantMessage {
  role: 'assistant';
  content?: string;
  toolCalls?: ToolCall[];
  thinking?: string;
  usage: Tokens;
  provider: string;
  model: string;
  /** In seconds. */
  took: number;
  timestamp: Date;
  /** The reply with its reasoning and signatures, which some models need back. */
  original?: AssistantEntry;
}

export type Message = UserMessage | AssistantMessage;

export interface ModelError {
  type: 'rate_limit' | 'auth' | 'network' | 'api_error' | 'invalid_request';
  message: string;
  retryable: boolean;
  /** In seconds. */
  retryAfter?: number;
}

export type AskResult =
  | {
      type: 'success';
      stopReason: 'complete' | 'tool_call' | 'max_tokens' | 'content_filter';
      message: AssistantMessage;
      /** Of every model call that the question took. */
      tokens: Tokens;
      /** In US dollars. Absent when the model's price is unknown. */
      cost?: number;
      /** The setting that cut the run short, such as `maxToolRounds`. */
      limitReached?: string;
    }
  | { type: 'error'; error: ModelError };

export interface ToolError {
  type: 'invalid_args' | 'execution_failed' | 'mcp_error';
  message: string;
  toolName: string;
}

export type ExecuteToolResult =
  { success: true; toolCallId: string; result: unknown } | { success: false; toolCallId: string; error: ToolError };

export interface Security {
  allowShell?: boolean;
  allowNetwork?: boolean;
  allowFileWrite?: boolean;
}
