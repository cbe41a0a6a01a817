import type { Plan } from 'toolpack-runtime/plugin';
import type { PlanOutline } from '../shared/records.js';

export function outlineOf({ id, summary, status, steps }: Plan): PlanOutline {
  return {
    id,
    summary,
    status,
    steps: steps.map(({ id, number, description, status }) => ({ id, number, description, status })),
  };
}

/** The plan of a turn that was stopped or cut short. One that had reached an end of its own stays as it is. */
export function interruptedPlan(plan: PlanOutline | undefined): PlanOutline | undefined {
  if (!plan || plan.isInterrupted || plan.status === 'completed' || plan.status === 'failed') return plan;
  const steps = plan.steps.map((step): PlanOutline['steps'][number] => {
    if (step.status === 'in_progress') return { ...step, status: 'failed' };
    return step.status === 'pending' ? { ...step, status: 'skipped' } : step;
  });
  return { ...plan, status: 'cancelled', steps, isInterrupted: true };
}
