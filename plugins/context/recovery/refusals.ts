import type { ModelFailure, ModelRequest, ModelRetry, Run } from 'toolpack-runtime/plugin';
import { ContextOverflowError } from 'toolpack-runtime/plugin';
import { guesses, isAboutContent } from './guesses.js';
import { mended } from './mending.js';
import type { Mends } from './parts.js';
import { search } from './search.js';

/** The tries at one reply of one model. */
interface Recovery {
  readonly target: string;
  readonly cause: string;
  readonly tries: AsyncGenerator<Mends, 'too long' | undefined>;
  current?: Mends;
}

/** Keeps a long-lived session's memory small. What is forgotten is found again. */
const MOST_REMEMBERED = 2000;

const targetOf = ({ provider, model }: ModelRequest): string => `${provider}/${model}`;

/** What the models of one session have refused. */
export class Refusals {
  readonly #known = new Map<string, Mends>();
  /** Messages, less their figures, that have turned out to mean an overflow. */
  readonly #overflows = new Set<string>();
  readonly #recoveries = new WeakMap<Run, Recovery>();

  /** The request without what its model is known, or is now thought, to refuse. */
  avoid(request: ModelRequest, run: Run): ModelRequest | undefined {
    const known = this.#known.get(targetOf(request));
    const tried = this.#recoveryOf(request, run)?.current;
    if (!known && !tried) return undefined;
    return { ...request, entries: mended(request.entries, (key) => Boolean(known?.has(key) || tried?.has(key))) };
  }

  /** Keeps the try that has just been answered, if there is one, and gives the refusal that led to it. */
  confirm(run: Run): string | undefined {
    const recovery = this.#recoveries.get(run);
    this.#recoveries.delete(run);
    if (!recovery?.current?.size) return undefined;
    const keys = [...(this.#known.get(recovery.target) ?? []), ...recovery.current];
    this.#known.set(recovery.target, new Set(keys.slice(-MOST_REMEMBERED)));
    return recovery.cause;
  }

  async recover(failure: ModelFailure, run: Run, isMidRun: boolean): Promise<ModelRetry | undefined> {
    const { request, error } = failure;
    const wording = error.message.replace(/\w*\d[\w,.]*/g, '');
    if (!this.#overflows.has(wording)) {
      // A fault that the run itself has just brought about is reported, before anything is spent on hiding it.
      if (isMidRun && !this.#recoveryOf(request, run) && !isAboutContent(error.message)) return undefined;
      const recovery = this.#recoveryOf(request, run) ?? {
        target: targetOf(request),
        cause: error.message,
        tries: triesAt(failure, run),
      };
      const { done, value } = await recovery.tries.next();
      if (!done) {
        this.#recoveries.set(run, { ...recovery, current: value });
        return { retry: true };
      }
      if (value !== 'too long') {
        this.#recoveries.set(run, { ...recovery, current: undefined });
        return undefined;
      }
      this.#overflows.add(wording);
    }
    const overflow = new ContextOverflowError(error.message, error.cause);
    return (await run.call('modelError', { ...failure, error: overflow })) ?? Promise.reject(overflow);
  }

  #recoveryOf(request: ModelRequest, run: Run): Recovery | undefined {
    const recovery = this.#recoveries.get(run);
    return recovery?.target === targetOf(request) ? recovery : undefined;
  }
}

/** A refused request is not billed, so guesses come first. */
async function* triesAt({ request, error }: ModelFailure, run: Run): Recovery['tries'] {
  yield* guesses(request.entries, error.message);
  return yield* search(request, run);
}
