import type { Entry, PlanStep, Run, ToolDefinition, WorkflowConfig } from 'toolpack-runtime/plugin';
import { defineTool, list, object, sumUsage, text, toUsage } from 'toolpack-runtime/plugin';
import { type Assignment, attempt, retryPrompt, stepPrompt, wholePlanPrompt } from './attempt.js';
import { ordersFileWork } from './intent.js';
import { type DraftStep, stepFields } from './plan-format.js';
import type { PlanTracker } from './plan-tracker.js';

/** Runs steps with their retries. Each sees the conversation and all that earlier steps did. */
export class StepRunner {
  history: readonly Entry[];
  /** Whether the model wrote the plan, and so has said itself that words will not do. */
  isPlanned = false;
  /** Whether the provider withheld the reply that ended the last attempt. */
  wasWithheld = false;
  #hasActed = false;

  constructor(
    private readonly run: Run,
    private readonly tracker: PlanTracker,
    private readonly config: NonNullable<WorkflowConfig['steps']>,
    /** Makes a function that shows text as a new paragraph of the answer. */
    private readonly paragraph: () => (text: string) => void,
  ) {
    this.history = run.entries;
  }

  get room(): number {
    return Math.max(0, (this.config.maxTotalSteps ?? 50) - this.tracker.plan.steps.length);
  }

  add(drafts: readonly DraftStep[]): void {
    for (const step of this.tracker.insert(drafts.slice(0, this.room)))
      this.tracker.announce({ type: 'workflow_step_added', step });
  }

  /** Resolves to why the step failed, or to nothing if it completed. */
  async runStep(step: PlanStep): Promise<string | undefined> {
    const { tracker, config } = this;
    const maxRetries = config.retryOnFailure === false ? 0 : (config.maxRetries ?? 3);
    const started = performance.now();
    await this.#nextRound();
    step.status = 'in_progress';
    tracker.announce({ type: 'workflow_step_start', step });
    tracker.progress('executing', step.description);

    const isLast = tracker.withStatus('pending').length === 0;
    let prompt = stepPrompt(tracker.plan, step, isLast);
    let usage = sumUsage([]);
    for (let retry = 1; ; retry++) {
      const { result, entries, toolsUsed, failure } = await attempt(
        this.run,
        { history: this.history, prompt, ...this.#terms(step, isLast), stepNumber: step.number },
        this.paragraph(),
      );
      this.history = entries;
      this.wasWithheld = result.finishReason === 'content_filter';
      // A step's own tools, which search and plan, are not among the run's.
      this.#hasActed ||= this.run.tools.some(({ name }) => toolsUsed.includes(name));
      usage = sumUsage([usage, result.usage]);
      step.result = {
        success: !failure,
        output: result.text,
        error: failure?.reason,
        toolsUsed: [...new Set([...(step.result?.toolsUsed ?? []), ...toolsUsed])],
        duration: Math.round(performance.now() - started),
        response: { content: result.text, finish_reason: result.finishReason, usage: toUsage(usage) },
      };
      if (!failure?.worthRetrying || retry > maxRetries) break;

      tracker.retries++;
      tracker.announce({ type: 'workflow_step_retry', step, attempt: retry });
      tracker.progress('executing', `${step.description} (retry ${retry} of ${maxRetries})`);
      prompt = retryPrompt(step, failure);
    }
    const { error } = step.result;
    step.status = error === undefined ? 'completed' : 'failed';
    tracker.announce(
      error === undefined ? { type: 'workflow_step_complete', step } : { type: 'workflow_step_failed', step, error },
    );
    return error;
  }

  /** With `steps` off, the plan guides one ordinary run, and its steps stand or fall together. */
  async runWholePlan(): Promise<string | undefined> {
    const { plan } = this.tracker;
    await this.#nextRound();
    this.tracker.progress('executing', plan.summary);
    const { result, failure } = await attempt(
      this.run,
      { history: this.history, prompt: wholePlanPrompt(plan), ...this.#terms(undefined, true) },
      this.paragraph(),
    );
    this.wasWithheld = result.finishReason === 'content_filter';
    for (const step of plan.steps) {
      step.status = failure ? 'failed' : 'completed';
      step.result = { success: !failure, output: result.text, error: failure?.reason };
    }
    return failure?.reason;
  }

  /** Steering goes to the run that the user knows, so its steps are told from there. */
  async #nextRound(): Promise<void> {
    const known = this.run.entries.length;
    await this.run.nextRound();
    this.history = [...this.history, ...this.run.entries.slice(known)];
  }

  #terms(step: PlanStep | undefined, isLast: boolean): Pick<Assignment, 'settings' | 'mustCall'> {
    const { settings, tools } = this.run;
    const isRequired = settings.toolChoice === 'required';
    const isDue = !this.#hasActed && tools.length > 0 && (isLast || Boolean(step?.expectedTools?.length));
    const asksForCall = isDue && (isRequired || ordersFileWork(this.tracker.plan.request));
    return {
      // A guess can ask for a call, but only the caller's word or the model's own can fail a step that makes none.
      mustCall: asksForCall && (isRequired || this.isPlanned),
      settings: {
        toolChoice: asksForCall ? 'required' : 'auto',
        responseFormat: isLast ? settings.responseFormat : undefined,
        answerPrompt: isLast ? settings.answerPrompt : undefined,
        runTools: [...(settings.runTools ?? []), ...(step && this.config.allowDynamicSteps ? [this.#addSteps] : [])],
      },
    };
  }

  readonly #addSteps: ToolDefinition = defineTool({
    name: 'plan.add_steps',
    category: 'meta',
    description: 'Add steps that the plan turns out to need. They run right after the current step.',
    effects: [],
    parameters: object({ steps: list('', object(stepFields, { expectedTools: list('', text('')) }), { minItems: 1 }) }),
    execute: ({ steps }) => {
      if (steps.length > this.room) throw new Error(`The plan has room for ${this.room} more steps.`);
      this.add(steps);
      return 'Added. Finish the current step only.';
    },
  });
}
