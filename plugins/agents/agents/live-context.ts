import { InvalidRequestError, type Session } from 'toolpack-runtime/plugin';
import type { OpenTurn } from './conversation.js';

type Context = Session['context'];

/** The first live field of the turn's context that `given` lacks. */
export const missingFrom = (given: Context, { live = [] }: OpenTurn): string | undefined =>
  live.find((name) => given[name] === undefined);

export const notGivenAgain = (name: string): Error =>
  new InvalidRequestError(
    `"context.${name}" is not plain JSON, so it was not stored with the message. Give it in "context" again.`,
  );

/** The stored fields with the live ones. One that has been lost fails whoever reads it, instead of being undefined. */
export function contextOf({ context, live = [] }: OpenTurn, given: Context = {}): Context {
  const whole = { ...context };
  for (const name of live) {
    const lost = (): never => {
      throw notGivenAgain(name);
    };
    const value = given[name];
    Object.defineProperty(whole, name, value === undefined ? { get: lost } : { value, enumerable: true });
  }
  return whole;
}
