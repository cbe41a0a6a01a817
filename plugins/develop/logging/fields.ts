import type { Entry, LogLevel, ModelRequest, RunEvent } from 'toolpack-runtime/plugin';
import { isRecord, messageOf } from 'toolpack-runtime/plugin';

const MOST_CAUSES = 5;

export function levelOf(event: RunEvent): LogLevel {
  if (event.type === 'run_end') return event.status === 'failed' ? 'error' : 'info';
  if (event.type === 'tool_end') return event.result.isError ? 'warn' : 'info';
  if (event.type === 'model_error') return 'warn';
  if (event.type === 'model_end') return 'info';
  return event.type.endsWith('_delta') ? 'trace' : 'debug';
}

/** What was said, and what tools took and gave, is logged only from `debug` on. */
export function fieldsOf(event: RunEvent, withContent: boolean): object {
  if (event.type === 'tool_end') {
    const { id, name, failure, duration, content, error } = event.result;
    return {
      ...event,
      result: { id, name, failure, duration, error: describe(error), ...(withContent && { content }) },
    };
  }
  if (!withContent) return { ...event, entry: undefined, standIns: undefined, outcome: undefined };
  if (event.type !== 'run_end' || !event.outcome) return event;
  // What a schema has parsed need not be JSON, and the log has the text that it was made from.
  const pendingApprovals = event.outcome.pendingApprovals?.map(({ id, name }) => ({ id, name }));
  return { ...event, outcome: { ...event.outcome, output: undefined, pendingApprovals } };
}

/** An error's other fields are left out: a client library's may hold the whole connection. */
function describe(error: unknown, depth = 0): object | undefined {
  if (error === undefined || depth > MOST_CAUSES) return undefined;
  const { stack, cause } = isRecord(error) ? error : {};
  return {
    message: messageOf(error),
    stack: typeof stack === 'string' ? stack : undefined,
    cause: describe(cause, depth + 1),
  };
}

/** What a request holds that the run's `previous` one did not, so that the log grows no faster than the conversation. */
export function promptOf(request: ModelRequest, previous?: ModelRequest): object {
  const { provider, model, system, entries, tools } = request;
  const changed = entries.findIndex((entry, index) => entry !== previous?.entries[index]);
  const from = changed < 0 ? entries.length : changed;
  return {
    type: 'model_request',
    provider,
    model,
    system: system === previous?.system ? undefined : system,
    tools: tools.map(({ name }) => name),
    from,
    entries: entries.slice(from).map(withoutBytes),
  };
}

/** Of an image or a file, the log says only that it was there. */
function withoutBytes(entry: Entry): object {
  if (entry.role === 'tool') return { ...entry, images: entry.images?.length };
  if (entry.role !== 'user') return entry;
  return { ...entry, content: entry.content.map((part) => (part.type === 'text' ? part : { type: part.type })) };
}
