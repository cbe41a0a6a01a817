// The shapes of the Toolpack API. Inside the runtime, a conversation is a list of entries.

import type { RunContext } from './context.js';
import type { AssistantEntry, Source } from './entries.js';
import type { AnySchema, JsonSchema } from './json-schema.js';
import type { FinishReason, ProviderModelInfo, ResponseFormat, ToolChoice } from './model.js';
import type { ApprovalAnswer, PendingApproval } from './tools.js';

type Detail = 'auto' | 'low' | 'high';

export interface TextContentPart {
  type: 'text';
  text: string;
}

export interface ImageFilePart {
  type: 'image_file';
  image_file: { path: string; detail?: Detail };
}

export interface ImageDataPart {
  type: 'image_data';
  /** `data` is base64. */
  image_data: { data: string; mimeType: string; detail?: Detail };
}

export interface ImageUrlPart {
  type: 'image_url';
  image_url: { url: string; detail?: Detail };
}

/** A PDF, a text file or an image. */
export interface FileContentPart {
  type: 'file';
  /** `data` is base64, a data URL or bytes. */
  file: { path: string; name?: string } | { data: string | Uint8Array; mimeType: string; name?: string };
}

export type ContentPart = TextContentPart | ImageFilePart | ImageDataPart | ImageUrlPart | FileContentPart;

export interface Message {
  role: 'system' | 'user' | 'assistant' | 'tool';
  content: string | ContentPart[] | null;
  /** On a tool message, the name of the tool. */
  name?: string;
  tool_call_id?: string;
  is_error?: boolean;
  tool_calls?: { id: string; type: 'function'; function: { name: string; arguments: string } }[];
  /** The reply with its reasoning and signatures. Keep it with the message: some models refuse a history without. */
  original?: AssistantEntry;
}

/** A tool that the caller runs itself. */
export interface ToolCallRequest<Parameters extends AnySchema = JsonSchema> {
  type: 'function';
  function: { name: string; description?: string; parameters?: Parameters };
}

export interface ToolCallResult {
  id: string;
  name: string;
  arguments: Record<string, unknown>;
  /** Absent when the call was not run. */
  result?: string;
  isError?: boolean;
  duration?: number;
  /** What the tool threw. Not enumerable, so that the response can be sent on as JSON without it. */
  error?: unknown;
  /** What the tool returned, before it became text and was cut or redacted. Not enumerable either. */
  value?: unknown;
}

export interface Usage {
  prompt_tokens: number;
  completion_tokens?: number;
  total_tokens: number;
  cached_tokens?: number;
  cache_write_tokens?: number;
  reasoning_tokens?: number;
  /** In US dollars. Absent when a price is unknown. */
  cost?: number;
}

/** As OpenAI's own API writes it. Whether the schema is enforced strictly is left to the provider. */
export interface OpenAiResponseFormat {
  type: 'json_schema';
  json_schema: { name?: string; description?: string; schema?: JsonSchema; strict?: boolean | null };
}

export interface CompletionRequest {
  messages: Message[];
  model?: string;
  temperature?: number;
  top_p?: number;
  max_tokens?: number;
  response_format?: 'text' | 'json_object' | ResponseFormat;
  /** Shown beside the runtime's own tools. A call to one of these ends the run and is returned. */
  tools?: ToolCallRequest[];
  tool_choice?: ToolChoice;
  signal?: AbortSignal;
  maxToolRounds?: number;
  /** The mode of this request alone. `null` means none. */
  mode?: string | null;
  /** Takes the place of the `budget` setting. */
  budget?: { tokens?: number; cost?: number };
  /** The schema of the answer, which is checked against it and becomes the response's `output`. */
  output?: AnySchema;
  /**
   * Answers to the `pending_approvals` of an earlier response, by call id. With it, even empty, the request never waits
   * for a person, and goes on from the open calls at the end of `messages`.
   */
  approvals?: Record<string, ApprovalAnswer>;
  /** Reaches this request's tools, taps and child runs as it is, and nothing else. */
  context?: RunContext;
  /** Requests share the state of their tools, such as background processes, only with those that name the same session. */
  session?: string;
  /** Set on the requests that a `ProviderAdapter` gets. */
  stream?: boolean;
}

/** What `generate` and `stream` take: a request in any of the forms that they understand. */
export interface RunRequest<Output extends AnySchema = AnySchema>
  extends Omit<CompletionRequest, 'response_format' | 'tools'> {
  response_format?: CompletionRequest['response_format'] | OpenAiResponseFormat;
  tools?: ToolCallRequest<AnySchema>[];
  output?: Output;
  /** Summarises the messages in place of answering them. Text says what the summary must keep. */
  compact?: boolean | string;
}

interface Ending {
  /** The `runId` of the run's events and log lines. */
  run_id?: string;
  /** Summed over every model call of the run. */
  usage?: Usage;
  /** How a workflow's usage divides. */
  usage_details?: { planning?: Usage; steps?: { stepNumber: number; description: string; usage: Usage }[] };
  finish_reason?: FinishReason;
  /** The setting that cut the run short, such as `maxToolRounds`. */
  limit_reached?: string;
  /** The messages that the run added. Append them to the request's to go on with the conversation. */
  messages?: Message[];
  /** The mode that the run ended in, if it had one. */
  mode?: string;
  /** The calls that wait for an answer in `approvals`. */
  pending_approvals?: PendingApproval[];
  /** The pages that the provider's `hostedTools` found or cited. */
  sources?: Source[];
}

export interface CompletionResponse extends Ending {
  content: string | null;
  /** Every call made in the run, in order. */
  tool_calls?: ToolCallResult[];
  raw?: unknown;
}

/** What `generate` resolves to: a response with the fields that every run gives. */
export interface RunResponse<Output = unknown> extends CompletionResponse {
  run_id: string;
  /** The checked answer. Absent when the run ended without one, as it does at a pending approval. */
  output?: Output;
  messages: Message[];
  pending_approvals: PendingApproval[];
}

// biome-ignore format: one case a line
type DeepPartial<Value> =
  Value extends readonly (infer Item)[] ? DeepPartial<Item>[]
  : Value extends Record<string, unknown> ? { [Key in keyof Value]?: DeepPartial<Value[Key]> }
  : Value;

/** The last chunk of a stream says how the run ended. */
export interface CompletionChunk<Output = unknown> extends Ending {
  delta: string;
  /** The answer so far, unchecked. In the last chunk it is whole and checked. */
  output?: DeepPartial<Output>;
  /** The workflow step that the chunk belongs to. 0 is planning. */
  workflowStep?: { number: number; description: string };
  /** A piece of the model's reasoning. */
  reasoning?: string;
  /** Each call comes once when the model makes it, and again with its result. */
  tool_calls?: ToolCallResult[];
}

export interface EmbeddingRequest {
  input: string | string[];
  model?: string;
  signal?: AbortSignal;
}

export interface EmbeddingResponse {
  embeddings: number[][];
  usage?: Usage;
}

export interface ProviderInfo {
  name: string;
  displayName: string;
  type: 'built-in' | 'custom';
  models: ProviderModelInfo[];
  /** Why `models` is empty, when the provider could not be asked. */
  error?: string;
}
