import { integer, MAX_TIMER_MS, text } from 'toolpack-runtime/plugin';

export const MB = 1024 * 1024;
export const duration = { minimum: 1, maximum: MAX_TIMER_MS } as const;

export const dataPath = text('Where agents are kept: a SQLite file or its folder, a PostgreSQL URL or ":memory:"', {
  minLength: 1,
});

export const drainMs = integer('How long turns may go on after SIGTERM', { ...duration, minimum: 0, default: 30_000 });

export const replaySettings = {
  replayBytes: integer(
    'About how much memory holds recent events for clients that reconnect, for all sessions together',
    {
      minimum: 0,
      default: 4 * MB,
    },
  ),
};
