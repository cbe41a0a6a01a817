import { messageOf } from 'toolpack-runtime/plugin';
import { ProcessTransport } from './process-transport.js';

/** A failure with its HTTP status, cause and data, and with the last words of a process that has ended. */
export function describeFailure(
  error: unknown,
  transport: object,
  { status, isClose }: { status?: number; isClose: boolean },
): string {
  const { cause, data } = error as { cause?: unknown; data?: unknown };
  const lastWords = transport instanceof ProcessTransport && transport.isEnding && transport.lastWords;
  if (isClose && lastWords) return lastWords;
  const message = messageOf(error);
  const because = cause && !message.includes(messageOf(cause)) && `(${messageOf(cause)})`;
  return [message, because, status ? `(HTTP ${status})` : JSON.stringify(data), lastWords].filter(Boolean).join(' ');
}
