import { either, integer, list, MAX_TIMER_MS, object, text } from 'toolpack-runtime/plugin';

export const retrySettings = {
  maxRetries: integer('How many further attempts each model gets', { minimum: 0, default: 2 }),
  initialDelayMs: integer('The wait before the first retry. It doubles each time, unless the server names a delay', {
    minimum: 0,
    default: 500,
  }),
  maxDelayMs: integer('The longest wait. A server that asks for more is not tried again', {
    minimum: 0,
    maximum: MAX_TIMER_MS,
    default: 60_000,
  }),
  fallbacks: list(
    'Model ids of the same provider, or objects, to turn to in order when retries or the quota run out',
    either(
      text('Another model of the same provider'),
      object({ provider: text('The provider to turn to') }, { model: text('Its model') }),
    ),
    { default: [] },
  ),
};
