import { integer, MAX_TIMER_MS } from 'toolpack-runtime/plugin';

export const commandSettings = {
  commandTimeoutMs: integer('The time limit of a shell command whose call sets none', {
    minimum: 1,
    maximum: MAX_TIMER_MS,
    default: 30_000,
  }),
};
