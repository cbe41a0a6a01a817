import type { AssistantEntry, Entry, Run, RunResult, WorkflowConfig } from 'toolpack-runtime/plugin';
import { callsOf } from 'toolpack-runtime/plugin';
import { type Draft, findDraft, readDraft, SUBMIT_PLAN } from './plan-format.js';

export interface Planning {
  readonly result: RunResult;
  readonly reply?: AssistantEntry;
  readonly draft?: Draft;
}

export const DEFAULT_MAX_STEPS = 20;
const MOST_TOOL_NAMES = 200;

const GUIDANCE =
  'Decide how to meet the request. Use as few steps as the job needs: one is often enough, and a step may use many tools. ' +
  'The last step gives the user the answer.';

/** One model call that gives a plan, or the answer itself. `onText` gets its text as it streams. */
export async function askForPlan(
  run: Run,
  entries: readonly Entry[],
  { planningPrompt = GUIDANCE, maxSteps = DEFAULT_MAX_STEPS }: NonNullable<WorkflowConfig['planning']>,
  onText?: (text: string) => void,
): Promise<Planning> {
  const names = run.tools.slice(0, MOST_TOOL_NAMES).map(({ name }) => name);
  const protocol =
    'If you can answer fully from what you know, just answer. If anything has to be looked up or done, do not describe it: ' +
    `call ${SUBMIT_PLAN.name}, or reply with only this JSON: {"summary": "...", "steps": [{"description": "...", ` +
    `"expectedTools": [], "dependsOn": []}]}. Use at most ${maxSteps} steps. ` +
    `The steps can use these tools: ${names.join(', ') || 'none'}${run.tools.length > names.length ? ', and more' : ''}.`;
  const { system, temperature, topP, maxTokens } = run.settings;

  const result = await run.spawn({
    purpose: 'plan',
    entries,
    quiet: true,
    onEvent(event) {
      if (event.type === 'text_delta') onText?.(event.text);
      else if (event.type === 'reasoning_delta') run.emit({ type: 'reasoning_delta', text: event.text });
    },
    settings: {
      system: [system, planningPrompt, protocol].filter(Boolean).join('\n\n'),
      ...{ temperature, topP, maxTokens },
      ...{ direct: true, withoutTools: true, callerTools: [SUBMIT_PLAN], toolChoice: 'auto' },
      // Any call ends the planning. Only one that cannot be read is sent back.
      ...{ autoExecute: false, maxToolRounds: 2 },
    },
  });
  const reply = result.entries.findLast((entry) => entry.role === 'assistant');
  if (result.finishReason === 'content_filter') return { result, reply };
  const submitted = reply && callsOf(reply).find(({ name }) => name === SUBMIT_PLAN.name);
  return { result, reply, draft: readDraft(submitted?.arguments) ?? findDraft(result.text) };
}

/** Streams a reply that may be the answer, but holds back from where a plan in JSON could begin. */
export class CautiousText {
  #held?: string;

  constructor(private readonly show: (text: string) => void) {}

  write(text: string): void {
    const start = this.#held === undefined ? text.search(/[{`]/) : 0;
    if (start !== 0) this.show(start < 0 ? text : text.slice(0, start));
    if (start >= 0) this.#held = (this.#held ?? '') + text.slice(start);
  }

  flush(): void {
    if (this.#held) this.show(this.#held);
  }
}
