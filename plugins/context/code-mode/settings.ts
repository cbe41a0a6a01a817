import { type Infer, integer, MAX_TIMER_MS, options } from 'toolpack-runtime/plugin';

export const configSchema = options({
  computeMs: integer('How long a script may compute. Waiting for calls or for a person does not count', {
    minimum: 1,
    maximum: MAX_TIMER_MS,
    default: 30_000,
  }),
  memoryMb: integer('The memory of a script', { minimum: 16, maximum: 2048, default: 128 }),
  maxCalls: integer('The most calls of a script', { minimum: 0, default: 1000 }),
  maxChars: integer("The most that a script may print and return, and where each call's result is cut", {
    minimum: 1,
    default: 1_000_000,
  }),
});

export type Config = Infer<typeof configSchema>;
