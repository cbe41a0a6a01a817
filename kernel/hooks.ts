import tapable from 'tapable';
import { fault, messageOf } from '../kit/errors.js';
import { quoted } from '../kit/suggest.js';
import { SDKError } from '../schemas/errors.js';
import type { Logger } from '../schemas/log.js';
import type { HookKind } from '../schemas/plugin.js';
import type { Candidate } from './candidate.js';

export interface HookDeclaration {
  readonly kind: HookKind;
  /** Which results end a `bail` hook. By default, all but `undefined` and `null`. */
  readonly isAnswer?: (result: unknown) => boolean;
  /** Lets `false` pass a `bail` hook on to the next tap. It is still the result if no later tap has an answer. */
  readonly passesFalse?: boolean;
  /** Fails a `waterfall` tap that returns only some fields of its subject, which would lose the others unnoticed. */
  readonly keepsFields?: boolean;
}

export type HookFunction = (subject: unknown, caller: unknown) => unknown;

export interface Tap {
  readonly hook: string;
  readonly stage: number;
  readonly handler: HookFunction;
  readonly owner: { readonly candidate: Candidate; readonly log: Logger; readonly taps: readonly Tap[] };
}

type Arguments = [subject: unknown, caller: unknown, passed: false[] | undefined];

const ASYNC_HOOKS = {
  series: tapable.AsyncSeriesHook<Arguments>,
  waterfall: tapable.AsyncSeriesWaterfallHook<Arguments>,
  bail: tapable.AsyncSeriesBailHook<Arguments, unknown>,
};

/** A fresh tapable hook over `taps`, which come in plugin order. */
export function compileHook(declaration: HookDeclaration, taps: readonly Tap[]): HookFunction {
  const optionsOf = ({ owner, stage }: Tap): { name: string; stage: number } => ({ name: owner.candidate.name, stage });

  if (declaration.kind === 'notify') {
    const hook = new tapable.SyncHook<Parameters<HookFunction>>(['subject', 'caller']);
    for (const tap of taps) hook.tap(optionsOf(tap), observing(tap));
    return (subject, caller) => hook.call(subject, caller);
  }
  const hook = new ASYNC_HOOKS[declaration.kind](['subject', 'caller', 'passed']) as tapable.AsyncSeriesBailHook<
    Arguments,
    unknown
  >;
  for (const tap of taps) hook.tapPromise(optionsOf(tap), awaited(tap, declaration));
  if (!declaration.passesFalse) return (subject, caller) => hook.promise(subject, caller, undefined);
  return async (subject, caller) => {
    const passed: false[] = [];
    return (await hook.promise(subject, caller, passed)) ?? passed[0];
  };
}

function observing(tap: Tap): HookFunction {
  const complain = (error: unknown): void => {
    const { message } = failureOf(tap, error);
    // Logging a failure to log would never end.
    if (tap.hook === 'log') process.emitWarning(message);
    else tap.owner.log.error(message);
  };
  return (subject, caller) => {
    try {
      (tap.handler(subject, caller) as Promise<unknown> | undefined)?.then?.(undefined, complain);
    } catch (error) {
      complain(error);
    }
  };
}

function awaited(tap: Tap, { kind, isAnswer, keepsFields }: HookDeclaration): (...args: Arguments) => Promise<unknown> {
  return async (subject, caller, passed) => {
    try {
      const result = (await tap.handler(subject, caller)) ?? undefined;
      if (kind === 'waterfall' && result !== undefined && shapeOf(result) !== shapeOf(subject)) {
        throw new Error(`It returned a value of type ${shapeOf(result)}. Return the changed subject, or nothing.`);
      }
      if (keepsFields && result !== undefined) assertWhole(result, subject as object);
      if (result === false && passed) return void passed.push(result);
      return isAnswer?.(result) === false ? undefined : result;
    } catch (error) {
      // A coded error already says what happened, and callers rely on its class.
      throw error instanceof SDKError ? error : failureOf(tap, error);
    }
  };
}

const shapeOf = (value: unknown): string => (Array.isArray(value) ? 'array' : typeof value);

function assertWhole(result: object, subject: object): void {
  const lost = Object.entries(subject).flatMap(([key, value]) => (value === undefined || key in result ? [] : key));
  if (lost.length === 0) return;
  throw new Error(
    `It returned an object without ${quoted(lost)}. Return { ...subject, ...changes }, with undefined for a field to clear.`,
  );
}

function failureOf({ owner: { candidate }, hook }: Tap, error: unknown): SDKError {
  const place = candidate.module.local?.placeOfError(error);
  const message = `"${candidate.name}" failed in the ${hook} hook: ${messageOf(error)}`;
  return fault('HOOK_FAILED', place ? `${message}\n    at ${place}` : message, error);
}
