import type { Entry, Plan, PlanStep, Run, RunResult, RunSettings, ToolResult } from 'toolpack-runtime/plugin';
import { userEntry } from 'toolpack-runtime/plugin';

export interface Attempt {
  readonly result: RunResult;
  /** The history that the next attempt or step starts from. */
  readonly entries: readonly Entry[];
  readonly toolsUsed: readonly string[];
  readonly failure?: { readonly reason: string; readonly worthRetrying: boolean; readonly advice?: string };
}

const VERDICTS =
  'If you cannot do it, begin your reply with "Step failed:" and the reason. ' +
  'If a tool error is itself what you set out to find, begin with "As expected,".';

const WORDS_MAY_DO = 'If words alone meet the request, begin with "No tool needed."';
const NO_TOOL_NEEDED = /^\W*no tool needed/i;
const ONLY_TALK: Attempt['failure'] = {
  reason: 'No tool was called, so nothing was done.',
  worthRetrying: true,
  advice: WORDS_MAY_DO,
};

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

export const retryPrompt = (step: PlanStep, { reason, advice = '' }: NonNullable<Attempt['failure']>): string =>
  `Step ${step.number} is not done: ${reason}\nTry it again, without repeating what has worked. ${VERDICTS} ${advice}`.trim();

export const wholePlanPrompt = (plan: Plan): string =>
  `${outline(plan)}\n\nCarry out this plan, then answer the request. ${VERDICTS} ${WORDS_MAY_DO}`;

export interface Assignment {
  readonly history: readonly Entry[];
  readonly prompt: string;
  readonly settings: RunSettings;
  /** Whether the attempt fails if it calls no tool. */
  readonly mustCall: boolean;
  /** Absent for a whole plan. */
  readonly stepNumber?: number;
}

/** One try at a step, as a child run of the ordinary loop. `show` gets its text. */
export async function attempt(
  run: Run,
  { history, prompt, settings, mustCall, stepNumber }: Assignment,
  show: (text: string) => void,
): Promise<Attempt> {
  const { system, temperature, topP, maxTokens } = run.settings;
  const entries = [...history, userEntry(prompt)];
  const toolsUsed = new Set<string>();
  let lastRound: ToolResult[] = [];
  let childId: string | undefined;

  const result = await run.spawn({
    purpose: 'step',
    entries,
    settings: { system, temperature, topP, maxTokens, direct: true, ...settings },
    onEvent(event) {
      childId ??= event.runId;
      if (event.runId !== childId) return;
      if (event.type === 'text_delta') show(event.text);
      else if (event.type === 'reasoning_delta') run.emit({ type: 'reasoning_delta', text: event.text });
      else if (event.type === 'tool_call_start') lastRound = [];
      else if (event.type === 'tool_end' && !event.result.parentId) {
        lastRound.push(event.result);
        toolsUsed.add(event.result.name);
      }
    },
  });
  // Some models cannot be made to call a tool, so `required` has to be checked as well as asked for.
  const onlyTalked = mustCall && toolsUsed.size === 0 && !NO_TOOL_NEEDED.test(result.text);
  return {
    result,
    entries: [...entries, ...result.entries],
    toolsUsed: [...toolsUsed],
    failure: failureOf(result, lastRound, stepNumber) ?? (onlyTalked ? ONLY_TALK : undefined),
  };
}

/** A model that says "done" after its last calls have all failed is not taken at its word. */
function failureOf(
  { text, limitReached, finishReason }: RunResult,
  lastRound: readonly ToolResult[],
  stepNumber?: number,
): Attempt['failure'] {
  const wasDenied = lastRound.some(({ failure }) => failure === 'denied');
  const failure = (reason: string): Attempt['failure'] => ({ reason, worthRetrying: !wasDenied });
  // Models add the step's number, or lead up to the verdict. A report on another step is no verdict on this one.
  const admission = new RegExp(`^[^\\w\\n]*step(?: ${stepNumber ?? '\\d+'})? failed\\b[\\s:*.,-]*(.*)`, 'ims').exec(
    text,
  );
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
