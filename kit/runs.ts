import type { ApprovalAnswer } from '../schemas/hooks.js';
import type { Run, Session } from '../schemas/run.js';

/**
 * Stages for taps that must come before or after those at the default stage, 0.
 * @example ctx.tap('toolResult', redact, { stage: STAGE.first });
 */
export const STAGE = { first: -1000, early: -100, late: 100, last: 1000 } as const;

/**
 * The run and its ancestors, nearest first.
 * @example const depth = lineageOf(run).length;
 */
export function lineageOf(run: Run): Run[] {
  return run.parent ? [run, ...lineageOf(run.parent)] : [run];
}

/**
 * Why an answer is not a yes, or nothing if it is one.
 * @example const refusal = refusalIn(await run.call('approvalAsk', request));
 */
export function refusalIn(answer: ApprovalAnswer | undefined): string | undefined {
  if (answer === undefined) return 'It needs approval, and there is nobody to ask. Pass an "approve" callback.';
  const { approved, reason } = typeof answer === 'object' ? answer : { approved: answer, reason: '' };
  return approved === true ? undefined : reason || 'The user did not approve it.';
}

/**
 * JSON that an agent stores with its conversation, so that it is the same after a restart. In any other session it lasts as
 * long as `session.state`. Use your plugin's name as the key.
 * @example storedState(run.session).greeter ??= { since: Date.now() };
 */
export function storedState(session: Session): Record<string, unknown> {
  return session.state('stored', () => ({}));
}
