import {
  AuthenticationError,
  ConnectionError,
  InvalidRequestError,
  isRecord,
  messageOf,
  SDKError,
} from 'toolpack-runtime/plugin';
import { failureOf } from '../../../providers/shared/failures.js';
import { parseOr } from '../../../providers/shared/json.js';

interface AiSdkError {
  readonly name?: string;
  readonly code?: string;
  readonly statusCode?: number;
  readonly responseBody?: string;
  readonly responseHeaders?: Record<string, string>;
}

/** What a model of the AI SDK has thrown or streamed, as the error that retries, fallbacks and compaction go by. */
export function typedError(provider: string, error: unknown): SDKError {
  if (error instanceof SDKError) return error;
  const {
    name,
    code,
    statusCode: status = 0,
    responseBody = '',
    responseHeaders: headers = {},
  }: AiSdkError = Object(error);
  // An error inside a stream is what the server sent, and no Error.
  if (!name) return failureOf(provider, status ? { ...(error as object), code: status, status: code } : error);
  const message = `"${provider}" failed: ${messageOf(error)}`;
  if (status >= 300) {
    const body = parseOr(responseBody);
    return failureOf(provider, isRecord(body) ? body : messageOf(error), { status, headers });
  }
  if (/^AI_Load(APIKey|Setting)/.test(name)) return new AuthenticationError(message, error);
  if (/^AI_(Unsupported|Invalid(Prompt|Argument))/.test(name)) return new InvalidRequestError(message, error);
  return /^(AI_APICall|Type)Error$/.test(name)
    ? new ConnectionError(message, error)
    : failureOf(provider, messageOf(error));
}
