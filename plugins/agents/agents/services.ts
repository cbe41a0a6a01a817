import type { Kernel, Logger } from 'toolpack-runtime/plugin';
import type { SessionStore } from '../shared/store.js';
import type { SessionCache } from './session-cache.js';
import type { Config } from './settings.js';
import type { TurnLimit } from './turn-limit.js';

/** What this plugin's methods and turns work with. */
export interface AgentServices {
  readonly kernel: Kernel;
  readonly store: SessionStore;
  readonly cache: SessionCache;
  readonly turnLimit: TurnLimit;
  readonly config: Config;
  readonly log: Logger;
}
