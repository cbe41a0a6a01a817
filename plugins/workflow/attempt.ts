import { type Entry, userEntry } from '../../schemas/entries.js';
import type { Run, RunResult, RunSettings } from '../../schemas/run.js';
import type { ToolResult } from '../../schemas/tools.js';
import type { Plan, PlanStep } from '../../schemas/workflow.js';

export interface Attempt {
  readonly result: RunResult;
  /** The history that the next attempt or step starts from. */
  readonly entries: readonly Entry[];
  readonly toolsUsed: readonly string[];
  readonly failure?: { readonly reason: string; readonly worthRetrying: boolean };
}

const VERDICTS =
  'If you cannot do it, begin your reply with "Step failed:" and the reason. ' +
  'If a tool error is itself what you set out to find, begin with "As expected,".';

function outline({ summary, steps }: Plan): string {
  return [
    `Plan: ${summary}`,
    ...steps.map(({ number, description, status }) => `${number}. [${status}] ${description}`),
  ].join('\n');
}

export function stepPrompt(plan: Plan, step: PlanStep, isLast: boolean): string {
  const ending = isLast
    ? 'It is the last, so end with your answer to the request as a whole.'
    : 'Then say briefly what came of it.';
  return `${outline(plan)}\n\nDo step ${step.number} now, and no other: ${step.description}\n${ending} ${VERDICTS}`;
}

export const retryPrompt = (step: PlanStep, reason: string): string =>
  `Step ${step.number} is not done: ${reason}\nTry it again, without repeating what has worked. ${VERDICTS}`;

export const wholePlanPrompt = (plan: Plan): string =>
  `${outline(plan)}\n\nCarry out this plan, then answer the request. ${VERDICTS}`;

/** One try at a step, as a child run of the ordinary loop. `show` gets its text. */
export async function attempt(
  run: Run,
  history: readonly Entry[],
  prompt: string,
  settings: RunSettings,
  show: (text: string) => void,
): Promise<Attempt> {
  const { system, temperature, topP, maxTokens } = run.settings;
  const entries = [...history, userEntry(prompt)];
  const toolsUsed = new Set<string>();
  let lastRound: ToolResult[] = [];
  let childId: string | undefined;

  const result = await run.spawn({
    entries,
    settings: { system, temperature, topP, maxTokens, direct: true, ...settings },
    onEvent(event) {
      childId ??= event.runId;
      if (event.runId !== childId) return;
      if (event.type === 'text_delta') show(event.text);
      else if (event.type === 'reasoning_delta') run.emit({ type: 'reasoning_delta', text: event.text });
      else if (event.type === 'tool_call_start') lastRound = [];
      else if (event.type === 'tool_end') {
        lastRound.push(event.result);
        toolsUsed.add(event.result.name);
      }
    },
  });
  return {
    result,
    entries: [...entries, ...result.entries],
    toolsUsed: [...toolsUsed],
    failure: failureOf(result, lastRound),
  };
}

/** A model that says "done" after its last calls have all failed is not taken at its word. */
function failureOf(
  { text, limitReached, finishReason }: RunResult,
  lastRound: readonly ToolResult[],
): Attempt['failure'] {
  const wasDenied = lastRound.some(({ failure }) => failure === 'denied');
  const failure = (reason: string): Attempt['failure'] => ({ reason, worthRetrying: !wasDenied });
  const admission = /^\W*step failed\W*(.*)/is.exec(text);
  if (admission) return failure(admission[1] || 'The model gave no reason.');
  if (limitReached) return failure(`It stopped at the ${limitReached} limit.`);
  if (finishReason === 'length') return failure("The reply was cut off at the model's output limit.");
  if (finishReason === 'content_filter') return { reason: 'The provider withheld the reply.', worthRetrying: false };
  if (finishReason === 'tool_calls')
    return { reason: 'Its calls were not run, because autoExecute is off.', worthRetrying: false };
  const [first] = lastRound;
  if (!first || lastRound.some(({ isError }) => !isError) || (!wasDenied && /^\W*as expected/i.test(text)))
    return undefined;
  return failure(`${first.name} failed: ${first.content}`);
}
