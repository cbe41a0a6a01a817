import { either, integer, list, MAX_TIMER_MS, object, text } from 'toolpack-runtime/plugin';

export const retrySettings = {
  maxRetries: integer('Further attempts on each model', { minimum: 0, default: 2 }),
  initialDelayMs: integer('The wait before the first retry. It doubles each time', { minimum: 0, default: 500 }),
  maxDelayMs: integer('The longest wait. A server that asks for more is not tried again', {
    minimum: 0,
    maximum: MAX_TIMER_MS,
    default: 60_000,
  }),
  fallbacks: list(
    'Where to turn, in order, when a model keeps failing',
    either(text('Another model of the same provider'), object({ provider: text('') }, { model: text('') })),
    { default: [] },
  ),
};
