import { type Plugin, type PluginContext, STAGE } from 'toolpack-runtime/plugin';

interface Decision {
  readonly made: Promise<boolean>;
  readonly make: (approved: boolean) => void;
  isMade: boolean;
}

/** The plugin that answers `approvalAsk` with what `approvePlan` and `rejectPlan` were told. */
export class PlanDecisions implements Plugin {
  readonly manifest: Plugin['manifest'] = {
    name: 'plan-decisions',
    version: '1.0.0',
    apiVersion: 1,
    description: 'Waits for approvePlan or rejectPlan',
  };
  /** Whether anyone listens for this kind of question. If not, waiting would never end. */
  isHeard: (kind: 'plan' | 'step') => boolean = () => false;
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
      (request) => {
        if (request.kind !== 'plan' && request.kind !== 'step') return undefined;
        const decision = this.#open.get(request.plan.id);
        return decision?.isMade || this.isHeard(request.kind) ? decision?.made : undefined;
      },
      { stage: STAGE.late },
    );
  }

  decide(planId: string, approved: boolean): void {
    const decision = this.#open.get(planId);
    if (!decision) return;
    decision.isMade = true;
    decision.make(approved);
  }
}

function undecided(): Decision {
  let make: Decision['make'] = () => undefined;
  const made = new Promise<boolean>((resolve) => {
    make = resolve;
  });
  return { made, make, isMade: false };
}
