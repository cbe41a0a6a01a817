import type { AgentIds } from '../shared/records.js';

// Temporal's histories hold these names and shapes, and workers of two releases may share them.

export const WORKFLOW = 'toolpackSession';
export const TURN_SIGNAL = 'turn';

/** Ids only. The message itself is in the session log. */
export interface TurnRef {
  readonly agent: AgentIds;
  readonly turnId: string;
  readonly heartbeatTimeoutMs: number;
}

export interface Activities {
  runTurn(turn: TurnRef): Promise<void>;
}
