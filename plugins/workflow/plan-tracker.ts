import { randomUUID } from 'node:crypto';
import type {
  EventBody,
  Plan,
  PlanStep,
  Run,
  WorkflowConfig,
  WorkflowMetrics,
  WorkflowProgress,
} from 'toolpack-runtime/plugin';
import { copy } from 'toolpack-runtime/plugin';
import type { DraftStep } from './plan-format.js';

type WithoutPlan<Event> = Event extends { plan: Plan } ? Omit<Event, 'plan'> : never;

/** A plan's state, and the events that tell of it. */
export class PlanTracker {
  readonly plan: Plan;
  retries = 0;
  readonly #started = performance.now();

  constructor(
    private readonly run: Run,
    request: string,
    private readonly reporting: NonNullable<WorkflowConfig['progress']> = {},
  ) {
    this.plan = { id: `plan_${randomUUID()}`, request, summary: '', steps: [], status: 'draft', createdAt: new Date() };
  }

  withStatus(status: PlanStep['status']): PlanStep[] {
    return this.plan.steps.filter((step) => step.status === status);
  }

  /** Puts new steps before the pending ones. */
  insert(drafts: readonly DraftStep[]): PlanStep[] {
    const { steps } = this.plan;
    const idAt = (position: number): string => `step_${steps.length + position + 1}`;
    const added = drafts.map(({ description, expectedTools = [], needs = [] }, position): PlanStep => {
      return {
        id: idAt(position),
        number: 0,
        description,
        expectedTools,
        dependsOn: needs.map(idAt),
        status: 'pending',
      };
    });
    steps.splice(steps.findLastIndex(({ status }) => status !== 'pending') + 1, 0, ...added);
    for (const [index, step] of steps.entries()) step.number = index + 1;
    return added;
  }

  canRun({ dependsOn = [] }: PlanStep): boolean {
    return dependsOn.every((id) => this.plan.steps.some((step) => step.id === id && step.status === 'completed'));
  }

  /** Ends the plan. Whatever has not run by now never will. */
  close(status: Plan['status']): WorkflowMetrics {
    for (const step of this.withStatus('in_progress')) step.status = 'failed';
    for (const step of this.withStatus('pending')) step.status = 'skipped';
    const metrics = {
      totalDuration: Math.round(performance.now() - this.#started),
      stepsCompleted: this.withStatus('completed').length,
      stepsFailed: this.withStatus('failed').length,
      retriesUsed: this.retries,
    };
    Object.assign(this.plan, { status, completedAt: new Date(), metrics });
    return metrics;
  }

  announce(event: WithoutPlan<EventBody>): void {
    this.run.emit(copy({ ...event, plan: this.plan }) as EventBody);
  }

  progress(status: WorkflowProgress['status'], currentStepDescription: string): void {
    if (this.reporting.enabled === false) return;
    const { id: planId, steps } = this.plan;
    const reached = steps.length - this.withStatus('pending').length;
    const finished =
      status === 'failed' ? this.withStatus('completed').length : reached - this.withStatus('in_progress').length;
    const percentage = status === 'completed' ? 100 : Math.round((100 * finished) / (steps.length || 1));
    const progress = { planId, status, currentStep: reached, totalSteps: steps.length, currentStepDescription };
    this.run.emit({
      type: 'workflow_progress',
      progress: this.reporting.reportPercentage === false ? progress : { ...progress, percentage },
    });
  }
}
