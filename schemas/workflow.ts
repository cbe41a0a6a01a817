import type { CompletionResponse } from './completion.js';

export interface PlanStep {
  id: string;
  number: number;
  description: string;
  expectedTools?: string[];
  /** Earlier steps, by id or number. The step is skipped unless they have all completed. */
  dependsOn?: (string | number)[];
  status: 'pending' | 'in_progress' | 'completed' | 'failed' | 'skipped';
  result?: {
    success: boolean;
    output?: string;
    error?: string;
    toolsUsed?: string[];
    duration?: number;
    /** Its usage covers every attempt. */
    response?: CompletionResponse;
  };
}

export interface WorkflowMetrics {
  totalDuration: number;
  stepsCompleted: number;
  stepsFailed: number;
  retriesUsed: number;
}

export interface Plan {
  id: string;
  request: string;
  summary: string;
  steps: PlanStep[];
  status: 'draft' | 'approved' | 'in_progress' | 'completed' | 'failed' | 'cancelled';
  createdAt: Date;
  startedAt?: Date;
  completedAt?: Date;
  planningResponse?: CompletionResponse;
  metrics?: WorkflowMetrics;
}

export interface WorkflowResult {
  success: boolean;
  plan: Plan;
  output?: string;
  error?: string;
  response?: CompletionResponse;
  metrics: WorkflowMetrics;
}

export interface WorkflowProgress {
  planId: string;
  status: 'planning' | 'awaiting_approval' | 'executing' | 'completed' | 'failed';
  currentStep: number;
  totalSteps: number;
  /** Absent when `reportPercentage` is false. */
  percentage?: number;
  currentStepDescription: string;
}

// Each event carries a copy of the plan as it was at that moment.
declare module './events.js' {
  interface RunEvents {
    workflow_progress: { progress: WorkflowProgress };
    workflow_plan_created: { plan: Plan };
    workflow_plan_decision: { plan: Plan; approved: boolean };
    workflow_started: { plan: Plan };
    workflow_step_start: { plan: Plan; step: PlanStep };
    workflow_step_complete: { plan: Plan; step: PlanStep };
    workflow_step_added: { plan: Plan; step: PlanStep };
    workflow_step_retry: { plan: Plan; step: PlanStep; attempt: number };
    workflow_step_failed: { plan: Plan; step: PlanStep; error: string };
    workflow_completed: { plan: Plan; result: WorkflowResult };
    workflow_failed: { plan: Plan; error: string };
  }
}

declare module './hooks.js' {
  interface ApprovalRequests {
    /** May this plan run? */
    plan: { readonly plan: Plan };
    /** This step has failed. May the plan go on without it? */
    step: { readonly plan: Plan; readonly step: PlanStep };
  }
}
