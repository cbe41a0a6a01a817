import { STAGE } from 'toolpack-runtime/plugin';

/**
 * The order in which a request's history is shortened, after every tap that adds to it. Clearing sees only what follows
 * the summary, which is all that a restart loads, and no summary is paid for while clearing makes enough room.
 */
export const SHORTENING = {
  recall: STAGE.last - 2,
  clear: STAGE.last - 1,
  summarise: STAGE.last,
  /** A new summary is followed by the recent rounds as they were. */
  clearAgain: STAGE.last + 0.25,
  done: STAGE.last + 0.5,
} as const;
