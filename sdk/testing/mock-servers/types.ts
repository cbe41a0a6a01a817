import type { Awaitable, Source } from 'toolpack-runtime/plugin';
import type { ScriptedReply } from '../../../providers/scripted/index.js';

export interface MockRequest {
  readonly path: string;
  readonly headers: Readonly<Record<string, string | string[] | undefined>>;
  readonly body: Readonly<Record<string, unknown>>;
}

export interface MockFailure {
  readonly status: number;
  readonly message?: string;
  /** Such as `insufficient_quota`. */
  readonly code?: string;
  /** With `anthropic`: the error's `details`, such as `{ error_code }`. */
  readonly details?: object;
  readonly headers?: Readonly<Record<string, string>>;
}

/** One reply of the model. A call's name may be the tool's own, such as `fs.read_file`. */
export interface MockReply extends Omit<ScriptedReply, 'error' | 'finishReason'> {
  readonly finishReason?: 'length' | 'content_filter';
  /** Pages that a hosted web search finds before the text, which cites them. Ollama has no such tool. */
  readonly sources?: readonly Source[];
  /** Answer with this HTTP failure instead. */
  readonly failure?: MockFailure;
  /** Do not end the stream properly: close it, reset it, fall silent, or send this error inside the 200. */
  readonly interruption?: 'close' | 'reset' | 'silence' | MockFailure;
}

type Responder = (request: MockRequest) => Awaitable<string | MockReply>;

/** Replies to give in turn, or one function that answers every request. */
export type MockScript = readonly (string | MockReply | Responder)[] | Responder;
