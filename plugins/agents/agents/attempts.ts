import { cutText, type Run, type RunEvent } from 'toolpack-runtime/plugin';
import type { AttemptRecord } from '../shared/store.js';

const ERROR_CHARS = 500;

/** What the log keeps of an event of any of a turn's runs, quiet ones too. */
export function attemptIn(event: RunEvent, { id: runId, purpose }: Run): AttemptRecord | undefined {
  switch (event.type) {
    case 'model_start':
      return { type: 'attempt', runId, purpose, model: event.model };
    case 'model_end': {
      const { finishReason: ending, usage } = event;
      // No request is empty, so the provider has not counted this one.
      const isCounted = usage.inputTokens + usage.outputTokens > 0;
      return { type: 'attempted', runId, ending, ...(isCounted && { usage }) };
    }
    case 'model_error':
      return { type: 'attempted', runId, ending: 'error', error: cutText(event.message, ERROR_CHARS) };
    case 'model_wait':
      return { type: 'waiting', runId, reason: cutText(event.reason, ERROR_CHARS), ms: event.ms };
    case 'run_end':
      return event.status === 'completed' ? undefined : { type: 'attempted', runId, ending: 'aborted' };
    default:
      return undefined;
  }
}
