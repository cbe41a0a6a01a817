/**
 * Data that only the model that made it understands, such as a signature or encrypted reasoning.
 * It must be JSON, and a provider sends it back only to the `provider` and `model` of its entry.
 */
export type Opaque = Readonly<Record<string, unknown>>;

export interface TextPart {
  readonly type: 'text';
  readonly text: string;
  readonly opaque?: Opaque;
}

export interface ReasoningPart {
  readonly type: 'reasoning';
  readonly text: string;
  readonly opaque?: Opaque;
}

export type ImageSource =
  | { readonly type: 'data'; readonly data: string; readonly mimeType: string }
  | { readonly type: 'url'; readonly url: string }
  | { readonly type: 'file'; readonly path: string };

export interface ImagePart {
  readonly type: 'image';
  readonly source: ImageSource;
  readonly detail?: 'auto' | 'low' | 'high';
}

/** A document. A provider is given one only if it `takesPdf`, and then as the data of a PDF. */
export interface FilePart {
  readonly type: 'file';
  readonly source: Exclude<ImageSource, { type: 'url' }>;
  /** What the model is told that it is called. The default is the last part of its path. */
  readonly name?: string;
}

/** A page that an answer rests on. */
export interface Source {
  readonly url: string;
  readonly title?: string;
}

export interface ToolCall {
  /** Never empty, and unique in its conversation. */
  readonly id: string;
  readonly name: string;
  readonly arguments: Readonly<Record<string, unknown>>;
  /** Why the model's arguments could not be read. Such a call has empty `arguments` and never runs. */
  readonly malformed?: string;
  /** The id of the call that made this one, as a script does. Such a call is no part of the conversation. */
  readonly parentId?: string;
}

export interface ToolCallPart extends ToolCall {
  readonly type: 'tool_call';
  readonly opaque?: Opaque;
}

export interface SystemEntry {
  readonly role: 'system';
  readonly content: string;
}

export interface UserEntry {
  readonly role: 'user';
  readonly content: readonly (TextPart | ImagePart | FilePart)[];
}

export interface AssistantEntry {
  readonly role: 'assistant';
  readonly content: readonly (TextPart | ReasoningPart | ToolCallPart)[];
  readonly provider?: string;
  readonly model?: string;
  /** What the tools that the vendor runs have found or cited. */
  readonly sources?: readonly Source[];
}

export interface ToolEntry {
  readonly role: 'tool';
  readonly callId: string;
  readonly name: string;
  readonly content: string;
  readonly images?: readonly ImagePart[];
  readonly isError: boolean;
}

/**
 * One message of a conversation, in the form that every provider and API is translated from.
 * Entries are JSON and never change, which lets a provider serialise each one only once.
 */
export type Entry = SystemEntry | UserEntry | AssistantEntry | ToolEntry;
