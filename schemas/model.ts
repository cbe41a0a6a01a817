import type { Entry } from './entries.js';
import type { JsonSchema } from './json-schema.js';

export type FinishReason = 'stop' | 'length' | 'tool_calls' | 'content_filter' | 'error';
export type ToolChoice = 'auto' | 'none' | 'required';

export type ResponseFormat =
  | { readonly type: 'text' | 'json_object' }
  | { readonly type: 'json_schema'; readonly schema: JsonSchema; readonly name?: string };

export interface GenerationOptions {
  readonly temperature?: number;
  readonly topP?: number;
  readonly maxTokens?: number;
  readonly responseFormat?: ResponseFormat;
}

/** What a model is told about a tool. */
export interface ToolSpec {
  readonly name: string;
  readonly description: string;
  /** The JSON Schema of the arguments. */
  readonly parameters: JsonSchema;
}

/** One call to a model. Tool names are the real ones: making them fit the wire is the provider's job. */
export interface ModelRequest extends GenerationOptions {
  readonly provider: string;
  readonly model: string;
  /** Empty when there is no system prompt. */
  readonly system: string;
  /** Every tool call in it is followed by its result. */
  readonly entries: readonly Entry[];
  /** The tools to show. The same tool is the same object from round to round. */
  readonly tools: readonly ToolSpec[];
  readonly toolChoice: ToolChoice;
  /** The prompt asks for an answer in JSON, though `responseFormat` may not enforce it. */
  readonly expectsJson?: boolean;
  /** Set where tools can be searched for and the provider `defersTools`: by tool, the id of the call that found it. */
  readonly foundBy?: ReadonlyMap<string, string>;
}

export interface ProviderModelInfo {
  id: string;
  displayName: string;
  capabilities: {
    chat: boolean;
    streaming: boolean;
    toolCalling: boolean;
    embeddings: boolean;
    vision: boolean;
    reasoning?: boolean;
  };
  contextWindow?: number;
  maxOutputTokens?: number;
  inputModalities?: string[];
  outputModalities?: string[];
  reasoningTier?: string | null;
  costTier?: string;
}
