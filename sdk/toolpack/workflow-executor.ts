import { EventEmitter } from 'node:events';
import type { Plan, PlanStep, RunEvent, WorkflowProgress, WorkflowResult } from 'toolpack-runtime/plugin';
import { InvalidRequestError } from 'toolpack-runtime/plugin';
import type { RunRequest } from '../../schemas/completion.js';
import type { Connection } from './connection.js';
import type { PlanDecisions } from './plan-decisions.js';
import { Requests } from './requests.js';

export interface WorkflowEvents {
  'workflow:progress': [progress: WorkflowProgress];
  'workflow:plan_created': [plan: Plan];
  'workflow:plan_decision': [plan: Plan, approved: boolean];
  'workflow:started': [plan: Plan];
  'workflow:step_start': [step: PlanStep, plan: Plan];
  'workflow:step_complete': [step: PlanStep, plan: Plan];
  'workflow:step_added': [step: PlanStep, plan: Plan];
  'workflow:step_retry': [step: PlanStep, attempt: number, plan: Plan];
  'workflow:step_failed': [step: PlanStep, error: Error, plan: Plan];
  'workflow:completed': [plan: Plan, result: WorkflowResult];
  'workflow:failed': [plan: Plan, error: Error];
}

/**
 * Tells of the workflows of one `Toolpack`, and takes decisions on their plans.
 * @example
 * const executor = sdk.getWorkflowExecutor();
 * executor.on('workflow:plan_created', (plan) => executor.approvePlan(plan.id));
 */
export class WorkflowExecutor extends EventEmitter<WorkflowEvents> {
  /** @internal */
  constructor(
    private readonly connection: Connection,
    private readonly decisions: PlanDecisions,
    private readonly onEvent: (event: RunEvent) => void,
  ) {
    super();
  }

  /** Lets a plan run or, under the `ask_user` strategy, go on without its failed step. */
  approvePlan(planId: string): void {
    this.decisions.decide(planId, true);
  }

  rejectPlan(planId: string): void {
    this.decisions.decide(planId, false);
  }

  /** Like `generate`, but resolves to the plan and its metrics too. The mode must have a workflow. */
  async execute(request: RunRequest | string, provider?: string): Promise<WorkflowResult> {
    const { kernel, settings } = this.connection.engine;
    const mode = typeof request === 'string' || request.mode === undefined ? settings.mode : request.mode;
    const { planning, steps } = kernel.use('modes').resolve(kernel, mode)?.workflow ?? {};
    if (!planning?.enabled && !steps?.enabled)
      throw new InvalidRequestError('The mode has no workflow. Set one that has, such as "agent".');

    let plan: Plan | undefined;
    const onEvent = (event: RunEvent): void => {
      if ('plan' in event) plan = event.plan;
      this.onEvent(event);
    };
    const response = await new Requests(this.connection, {}, onEvent).generate(request, provider);
    if (!plan?.metrics)
      throw new InvalidRequestError(
        'A request with "tools" or "approvals", or with tool_choice "none", runs without a plan.',
      );
    const text = response.content ?? undefined;
    const success = plan.status === 'completed';
    return { success, plan, response, metrics: plan.metrics, ...(success ? { output: text } : { error: text }) };
  }
}

export function emitWorkflowEvent(emitters: readonly Pick<EventEmitter, 'emit'>[], event: RunEvent): void {
  const args = argumentsOf(event);
  if (args) for (const emitter of emitters) emitter.emit(event.type.replace('_', ':'), ...args);
}

function argumentsOf(event: RunEvent): WorkflowEvents[keyof WorkflowEvents] | undefined {
  switch (event.type) {
    case 'workflow_progress':
      return [event.progress];
    case 'workflow_plan_created':
    case 'workflow_started':
      return [event.plan];
    case 'workflow_plan_decision':
      return [event.plan, event.approved];
    case 'workflow_step_start':
    case 'workflow_step_complete':
    case 'workflow_step_added':
      return [event.step, event.plan];
    case 'workflow_step_retry':
      return [event.step, event.attempt, event.plan];
    case 'workflow_step_failed':
      return [event.step, new Error(event.error), event.plan];
    case 'workflow_completed':
      return [event.plan, event.result];
    case 'workflow_failed':
      return [event.plan, new Error(event.error)];
    default:
      return undefined;
  }
}
