import type { ApprovalRequest, PlanStep, Run, RunOutcome, TokenUsage, WorkflowConfig } from 'toolpack-runtime/plugin';
import {
  copy,
  cutText,
  messageOf,
  refusalIn,
  sumUsage,
  textOf,
  toUsage,
  untilAborted,
  userEntry,
} from 'toolpack-runtime/plugin';
import { isJustTalk } from './intent.js';
import type { Draft, DraftStep } from './plan-format.js';
import { PlanTracker } from './plan-tracker.js';
import { askForPlan, CautiousText, DEFAULT_MAX_STEPS, type Planning } from './planner.js';
import { StepRunner } from './step-runner.js';

const MOST_ALTERNATIVES = 2;
const PROMISES_ACTION =
  /\b(?:I(?:['’]ll| will|(?: am|['’]m) going to| need to)|let me)\b(?! (?:know|explain|answer|describe|clarify|summari[sz]e|assume|break|walk)\b)/i;

/** One request on its way through planning, approval and steps. */
export class Workflow {
  readonly #tracker: PlanTracker;
  readonly #steps: StepRunner;
  /** Steps that failed or were skipped, but that another way has made up for. */
  readonly #replaced = new Set<PlanStep>();
  #alternatives = 0;
  #planningUsage: TokenUsage = sumUsage([]);
  #hasShownText = false;

  constructor(
    private readonly run: Run,
    private readonly config: WorkflowConfig,
  ) {
    const request = run.entries.findLast(({ role }) => role === 'user');
    this.#tracker = new PlanTracker(run, request ? textOf(request) : '', config.progress);
    this.#steps = new StepRunner(run, this.#tracker, config.steps ?? {}, () => this.#paragraph());
  }

  async toEnd(): Promise<RunOutcome> {
    try {
      return (await this.#planOrAnswer()) ?? (await this.#carryOut());
    } catch (error) {
      this.#fail(this.run.signal.aborted ? 'cancelled' : 'failed', messageOf(error));
      throw error;
    }
  }

  /** Resolves to the outcome if the request needed no plan. */
  async #planOrAnswer(): Promise<RunOutcome | undefined> {
    if (!this.config.planning?.enabled) return this.#adopt(undefined);
    const { run } = this;
    const { plan } = this.#tracker;
    const { responseFormat, answerPrompt, toolChoice } = run.settings;
    const wordsMayDo =
      !responseFormat &&
      !answerPrompt &&
      toolChoice !== 'required' &&
      (run.tools.length === 0 || isJustTalk(plan.request));
    const text = new CautiousText(this.#paragraph());
    const { result, reply, draft } = await this.#ask(run.entries, (delta) => wordsMayDo && text.write(delta));

    if (result.finishReason === 'content_filter')
      return { ...(await this.#giveUp('failed', 'The provider withheld the reply.')), finishReason: 'content_filter' };
    const isAnswer =
      !draft && result.finishReason !== 'tool_calls' && !result.limitReached && result.text.trim() !== '';
    if (wordsMayDo && reply && isAnswer && !(run.tools.length > 0 && PROMISES_ACTION.test(result.text.slice(0, 200)))) {
      text.flush();
      await run.commit(reply);
      this.#complete(result.text);
      return { text: result.text, finishReason: result.finishReason };
    }
    return this.#adopt(draft);
  }

  /** Without a draft, the request itself is the one step. */
  #adopt(draft: Draft | undefined): undefined {
    const { plan } = this.#tracker;
    const wholeRequest = cutText(plan.request, 500) || 'Meet the request';
    plan.summary = draft?.summary || wholeRequest;
    this.#steps.isPlanned = Boolean(draft?.steps.length);
    this.#tracker.insert(draft?.steps.length ? this.#withinLimits(draft) : [{ description: wholeRequest }]);
    this.#tracker.announce({ type: 'workflow_plan_created' });
    return undefined;
  }

  async #ask(entries: Run['entries'], onText?: (text: string) => void): Promise<Planning> {
    this.#tracker.progress('planning', 'Planning');
    const planning = await askForPlan(this.run, entries, this.config.planning ?? {}, onText);
    this.#planningUsage = sumUsage([this.#planningUsage, planning.result.usage]);
    this.#tracker.plan.planningResponse = { content: planning.result.text, usage: toUsage(this.#planningUsage) };
    return planning;
  }

  /** Steps past the limit are folded into the last one, so that no part of the plan is lost. */
  #withinLimits({ steps }: Draft): readonly DraftStep[] {
    const most = Math.min(this.config.planning?.maxSteps ?? DEFAULT_MAX_STEPS, this.#steps.room);
    if (steps.length <= most) return steps;
    const rest = steps.slice(most - 1).map(({ description }) => description);
    return [...steps.slice(0, most - 1), { ...steps[most - 1], description: rest.join('; then: ') }];
  }

  async #carryOut(): Promise<RunOutcome> {
    const tracker = this.#tracker;
    const refusal = await this.#seekApproval();
    if (refusal) return this.#giveUp('cancelled', refusal);
    Object.assign(tracker.plan, { status: 'in_progress', startedAt: new Date() });
    tracker.announce({ type: 'workflow_started' });

    const failure = this.config.steps?.enabled ? await this.#stepByStep() : await this.#steps.runWholePlan();
    if (failure) return this.#giveUp('failed', failure);

    const undone = tracker.plan.steps.filter((step) => step.status !== 'completed' && !this.#replaced.has(step));
    const note = undone
      .map(({ number, description, result }) => `Step ${number} was not done (${description}): ${result?.error}`)
      .join('\n');
    const last = tracker.withStatus('completed').at(-1);
    if (!last) return this.#giveUp('failed', note);
    this.#paragraph()(note);
    const text = [last.result?.output, note].filter(Boolean).join('\n\n');
    await this.#answer(text);
    this.#complete(text);
    return { text, finishReason: 'stop' };
  }

  /** Resolves to why the plan cannot go on, or to nothing when it has run to its end. */
  async #stepByStep(): Promise<string | undefined> {
    const tracker = this.#tracker;
    for (let [step] = tracker.withStatus('pending'); step; [step] = tracker.withStatus('pending')) {
      if (!tracker.canRun(step)) {
        Object.assign(step, {
          status: 'skipped',
          result: { success: false, error: 'A step that it depends on did not complete.' },
        });
        continue;
      }
      const error = await this.#steps.runStep(step);
      if (error !== undefined && !(await this.#recover(step, error)))
        return `Step ${step.number} failed (${step.description}): ${error}`;
    }
    return undefined;
  }

  /** Resolves to whether the plan goes on after a failed step. */
  async #recover(step: PlanStep, error: string): Promise<boolean> {
    switch (this.config.onFailure?.strategy ?? 'abort') {
      case 'abort':
        return false;
      case 'skip':
        return true;
      case 'ask_user': {
        const question = `Step ${step.number} failed: ${error}\nGo on without it?`;
        return (await this.#askPerson({ kind: 'step', question, step, plan: this.#tracker.plan })) === undefined;
      }
      case 'try_alternative':
        return this.#planAnotherWay(step, error);
    }
  }

  async #planAnotherWay(failed: PlanStep, error: string): Promise<boolean> {
    if (this.#alternatives++ >= MOST_ALTERNATIVES || this.#steps.room === 0) return false;
    const prompt = `Step ${failed.number} failed for good: ${error}\nPlan a different way to do all that is left of the request. If there is none, say so.`;
    const { draft } = await this.#ask([...this.#steps.history, userEntry(prompt)]);
    if (!draft?.steps.length) return false;

    this.#replaced.add(failed);
    for (const step of this.#tracker.withStatus('pending'))
      this.#replaced.add(Object.assign(step, { status: 'skipped' as const }));
    this.#steps.add(this.#withinLimits(draft));
    // What was approved was another plan.
    if (this.config.planning?.requireApproval) this.#tracker.announce({ type: 'workflow_plan_created' });
    return (await this.#seekApproval()) === undefined;
  }

  /** Resolves to the reason for a refusal, if there is one. */
  async #seekApproval(): Promise<string | undefined> {
    if (!this.config.planning?.requireApproval) return undefined;
    const { plan } = this.#tracker;
    const refusal = await this.#askPerson({ kind: 'plan', question: `Run this plan? ${plan.summary}`, plan });
    if (!refusal && plan.status === 'draft') plan.status = 'approved';
    this.#tracker.announce({ type: 'workflow_plan_decision', approved: !refusal });
    return refusal && `The plan was not run. ${refusal}`;
  }

  async #askPerson(request: ApprovalRequest): Promise<string | undefined> {
    this.#tracker.progress('awaiting_approval', request.question);
    return refusalIn(await untilAborted(this.run.call('approvalAsk', copy(request)), this.run.signal));
  }

  /** Only the answer enters the conversation. The steps' own prompts and calls stay in their child runs. */
  #answer(text: string): Promise<void> {
    return this.run.commit({ role: 'assistant', content: [{ type: 'text', text }] });
  }

  #complete(output: string): void {
    const tracker = this.#tracker;
    const metrics = tracker.close('completed');
    const response = { content: output, usage: toUsage(this.run.usage) };
    tracker.progress('completed', 'Done');
    tracker.announce({
      type: 'workflow_completed',
      result: { success: true, plan: tracker.plan, output, response, metrics },
    });
  }

  async #giveUp(status: 'failed' | 'cancelled', reason: string): Promise<RunOutcome> {
    this.#paragraph()(reason);
    await this.#answer(reason);
    this.#fail(status, reason);
    return { text: reason, finishReason: this.#steps.wasWithheld ? 'content_filter' : 'error' };
  }

  #fail(status: 'failed' | 'cancelled', error: string): void {
    this.#tracker.close(status);
    this.#tracker.progress('failed', error);
    this.#tracker.announce({ type: 'workflow_failed', error });
  }

  #paragraph(): (text: string) => void {
    let isFirst = true;
    return (text) => {
      if (!text) return;
      this.run.emit({ type: 'text_delta', text: isFirst && this.#hasShownText ? `\n\n${text}` : text });
      isFirst = false;
      this.#hasShownText = true;
    };
  }
}
