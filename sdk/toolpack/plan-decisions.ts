import { type Plugin, type PluginContext, STAGE } from 'toolpack-runtime/plugin';

interface Decision {
  readonly made: Promise<boolean>;
  readonly make: (approved: boolean) => void;
}

/** The plugin that answers `approvalAsk` with what `approvePlan` and `rejectPlan` were told. */
export class PlanDecisions implements Plugin {
  readonly manifest: Plugin['manifest'] = {
    name: 'plan-decisions',
    version: '1.0.0',
    apiVersion: 1,
    description: 'Waits for approvePlan or rejectPlan',
  };
  /** Whether anyone listens for events. If not, nobody can learn a plan's id, and waiting would never end. */
  isHeard: () => boolean = () => false;
  readonly #open = new Map<string, Decision>();

  setup(ctx: PluginContext): void {
    // A question opens before any listener hears of it, so that it can be answered from inside the listener.
    ctx.tap('event', (event) => {
      if (event.type === 'workflow_plan_created' || event.type === 'workflow_step_failed')
        this.#open.set(event.plan.id, undecided());
      else if (event.type === 'workflow_completed' || event.type === 'workflow_failed')
        this.#open.delete(event.plan.id);
    });
    ctx.tap(
      'approvalAsk',
      (request) => ('plan' in request && this.isHeard() ? this.#open.get(request.plan.id)?.made : undefined),
      { stage: STAGE.late },
    );
  }

  decide(planId: string, approved: boolean): void {
    this.#open.get(planId)?.make(approved);
  }
}

function undecided(): Decision {
  let make: Decision['make'] = () => undefined;
  const made = new Promise<boolean>((resolve) => {
    make = resolve;
  });
  return { made, make };
}
