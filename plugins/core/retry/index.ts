import { setTimeout as sleep } from 'node:timers/promises';
import type { Infer, ModelFailure, ModelRetry, RetryAdvice, Run, SDKError } from 'toolpack-runtime/plugin';
import { AuthenticationError, definePlugin, oncePer, options, STAGE } from 'toolpack-runtime/plugin';
import { retrySettings } from './settings.js';

const configSchema = options(retrySettings);
type Config = Infer<typeof configSchema>;

declare module 'toolpack-runtime/plugin' {
  interface Services {
    /** The providers that `retry.fallbacks` names. They are looked up only after a failure, or by `toolpack check`. */
    fallbackProviders: readonly string[];
  }
}

interface Progress {
  /** Of the current reply, on the current model. */
  retries: number;
  lastAttempt: number;
  readonly fallbacks: Config['fallbacks'];
}

export default definePlugin({
  manifest: {
    name: 'retry',
    version: '1.0.0',
    apiVersion: 1,
    description: 'Tries a failed model call again, and then turns to the fallback models',
    configSchema,
  },
  setup(ctx, config) {
    ctx.provide(
      'fallbackProviders',
      config.fallbacks.flatMap((fallback) => (typeof fallback === 'string' ? [] : fallback.provider)),
    );
    const progressOf = oncePer(
      (_run: Run): Progress => ({ retries: 0, lastAttempt: 0, fallbacks: [...config.fallbacks] }),
    );

    const recover = async (
      { error, request, attempt, outputShown }: ModelFailure,
      run: Run,
    ): Promise<ModelRetry | undefined> => {
      if (outputShown) return undefined;
      const progress = progressOf(run);
      if (attempt <= progress.lastAttempt) progress.retries = 0;
      progress.lastAttempt = attempt;

      const delay = isTransient(error) ? delayBefore(progress.retries++, error, config) : undefined;
      if (delay !== undefined) {
        ctx.log.warn(`Trying again in ${Math.round(delay)} ms: ${error.message}`);
        run.emit({ type: 'model_wait', ms: Math.round(delay), reason: error.message });
        await sleep(delay, undefined, { signal: run.signal });
        return { retry: true };
      }
      if (!isTransient(error) && error.code !== 'QUOTA_EXCEEDED') return undefined;
      const fallback = nextFallback(progress, request);
      if (!fallback) return undefined;
      progress.retries = 0;
      ctx.log.warn(`Turning to ${fallback.model ?? fallback.provider}: ${error.message}`);
      return { retry: true, ...fallback };
    };
    ctx.tap('modelError', recover, { stage: STAGE.late });
  },
});

/** Whether the same request could succeed later. */
function isTransient(error: SDKError & RetryAdvice): boolean {
  if (error instanceof AuthenticationError) return false;
  const status = error.statusCode ?? 0;
  return error.retryable ?? (status >= 500 || status === 408 || status === 409 || status === 429);
}

/** How long to wait, or nothing when it is time to give up on this model. */
function delayBefore(retry: number, { retryAfter }: SDKError & RetryAdvice, config: Config): number | undefined {
  if (retry >= config.maxRetries) return undefined;
  if (retryAfter !== undefined) return retryAfter * 1000 <= config.maxDelayMs ? retryAfter * 1000 : undefined;
  // The jitter keeps runs that failed together from coming back together.
  return Math.min(config.initialDelayMs * 2 ** retry, config.maxDelayMs) * (1 - Math.random() / 4);
}

function nextFallback({ fallbacks }: Progress, failed: ModelFailure['request']): Omit<ModelRetry, 'retry'> | undefined {
  for (let next = fallbacks.shift(); next !== undefined; next = fallbacks.shift()) {
    const { provider = failed.provider, model } = typeof next === 'string' ? { model: next } : next;
    if (provider !== failed.provider || model !== failed.model) return { provider, model };
  }
  return undefined;
}
