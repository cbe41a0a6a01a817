import type { PendingApproval, ToolFailure } from 'toolpack-runtime/plugin';

/** Ends a call early. Its message is what the model reads. */
export class Refusal extends Error {
  constructor(
    readonly failure: ToolFailure,
    message: string,
    readonly pending?: PendingApproval,
  ) {
    super(message);
  }
}
