import type { ToolFailure } from '../../schemas/tools.js';

/** Ends a call early. Its message is what the model reads. */
export class Refusal extends Error {
  constructor(
    readonly failure: ToolFailure,
    message: string,
  ) {
    super(message);
  }
}
