import type { CompletionResponse, Entry, Plan, RunEvent, RunResult, Source } from 'toolpack-runtime/plugin';
import { callsOf, toUsage, withError } from 'toolpack-runtime/plugin';
import type { CompletionChunk, RunResponse, ToolCallResult } from '../../schemas/completion.js';
import { toMessage } from './messages.js';
import type { PartialOutput } from './partial-output.js';

/** Reads one run's events as chunks, and folds them into its response. */
export class Completion {
  readonly entries: Entry[] = [];
  /** Set for a stream whose request has an `output`. */
  partial?: PartialOutput;
  readonly #calls = new Map<string, ToolCallResult>();
  readonly #sources = new Map<string, Source>();
  #rootId = '';
  #step?: CompletionChunk['workflowStep'];
  #plan?: Plan;

  /** The chunk that an event shows as, if any. The text of child runs is not part of the answer. */
  take(event: RunEvent): CompletionChunk | undefined {
    this.#rootId ||= event.runId;
    const chunk = this.#chunkOf(event);
    return chunk && this.#step ? { ...chunk, workflowStep: this.#step } : chunk;
  }

  #chunkOf(event: RunEvent): CompletionChunk | undefined {
    if ('plan' in event) this.#plan = event.plan;
    switch (event.type) {
      case 'workflow_progress':
        if (event.progress.status === 'planning') this.#step = { number: 0, description: 'Planning' };
        return undefined;
      case 'workflow_step_start':
        this.#step = { number: event.step.number, description: event.step.description };
        return undefined;
      case 'model_start':
        this.partial?.restart();
        return undefined;
      case 'text_delta': {
        if (event.runId !== this.#rootId) return undefined;
        const output = this.partial?.add(event.text);
        return output === undefined ? { delta: event.text } : { delta: event.text, output };
      }
      case 'reasoning_delta':
        return event.runId === this.#rootId ? { delta: '', reasoning: event.text } : undefined;
      case 'model_end':
        for (const source of event.entry.sources ?? []) this.#sources.set(source.url, source);
        return this.#record(
          event.runId,
          callsOf(event.entry).map(({ id, name, arguments: args }) => ({ id, name, arguments: args })),
        );
      case 'tool_end': {
        // A script's results can be many and large, which is why it was written.
        if (event.result.parentId) return undefined;
        const { id, name, arguments: args, content: result, isError, duration, error, value } = event.result;
        const call = withError({ id, name, arguments: args, result, isError, duration }, error);
        return this.#record(event.runId, [Object.defineProperty(call, 'value', { value })]);
      }
      default:
        return undefined;
    }
  }

  response(result: RunResult): RunResponse {
    return {
      content: result.text || null,
      ...this.#ending(result),
      ...(this.#calls.size > 0 && { tool_calls: [...this.#calls.values()] }),
    };
  }

  lastChunk(result: RunResult): CompletionChunk {
    return { delta: '', ...this.#ending(result) };
  }

  /** Lets the caller go on from where the run stopped. Not enumerable, so that logging the error does not print them. */
  withMessages(error: unknown): unknown {
    return Object.defineProperty(error as object, 'messages', {
      value: this.entries.map(toMessage),
      configurable: true,
    });
  }

  #ending(result: RunResult): ReturnType<typeof endingOf> {
    return {
      ...endingOf(result, this.#rootId, this.#plan),
      ...(this.#sources.size > 0 && { sources: [...this.#sources.values()] }),
    };
  }

  #record(runId: string, calls: ToolCallResult[]): CompletionChunk | undefined {
    for (const call of calls) this.#calls.set(`${runId}/${call.id}`, call);
    return calls.length > 0 ? { delta: '', tool_calls: calls } : undefined;
  }
}

function endingOf(
  { finishReason, usage, limitReached, entries, mode, output, pendingApprovals = [] }: RunResult,
  runId: string,
  plan?: Plan,
): Omit<RunResponse, 'content'> {
  return {
    run_id: runId,
    ...(output !== undefined && { output }),
    finish_reason: finishReason,
    usage: toUsage(usage),
    ...(plan && { usage_details: usageDetailsOf(plan) }),
    messages: entries.map(toMessage),
    pending_approvals: [...pendingApprovals],
    ...(mode && { mode }),
    ...(limitReached && { limit_reached: limitReached }),
  };
}

function usageDetailsOf({ planningResponse, steps }: Plan): CompletionResponse['usage_details'] {
  return {
    planning: planningResponse?.usage,
    steps: steps.flatMap(({ number, description, result }) =>
      result?.response?.usage ? { stepNumber: number, description, usage: result.response.usage } : [],
    ),
  };
}
