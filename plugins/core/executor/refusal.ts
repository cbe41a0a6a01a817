import type { ToolFailure } from 'toolpack-runtime/plugin';

/** Ends a call early. Its message is what the model reads. */
export class Refusal extends Error {
  constructor(
    readonly failure: ToolFailure,
    message: string,
  ) {
    super(message);
  }
}
