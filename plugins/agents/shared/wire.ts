import type { ErrorData } from './errors.js';
import type { Grant } from './rpc.js';

export const MAX_NESTING = 64;
export const MAX_BATCH = 1000;

/** WebSocket close codes. Those from 4000 are this protocol's own. */
export const CLOSE = { goingAway: 1001, tooBig: 1009, failed: 1011, tooSlow: 1013, unauthorised: 4401 } as const;

export interface RpcError {
  readonly code: number;
  readonly message: string;
  readonly data?: Omit<ErrorData, 'message'>;
}

/** A JSON-RPC 2.0 request, notification or response. */
export interface RpcMessage {
  readonly jsonrpc?: '2.0';
  readonly id?: string | number | null;
  readonly method?: string;
  readonly params?: unknown;
  readonly result?: unknown;
  readonly error?: RpcError;
}

/** The result of `auth`: what a client has to know of the limits, and of what it may reach. */
export interface Welcome {
  readonly maxFrameBytes: number;
  readonly heartbeatMs: number;
  readonly admin: boolean;
  readonly containers: Grant['containers'];
}

const RPC_CODES: Readonly<Record<string, number>> = {
  FRAME_UNREADABLE: -32700,
  FRAME_INVALID: -32600,
  METHOD_UNKNOWN: -32601,
  PARAMS_INVALID: -32602,
  UNAUTHORISED: 401,
  FORBIDDEN: 403,
  NOT_FOUND: 404,
  LIMIT_EXCEEDED: 429,
};

export function toRpcError({ message, ...data }: ErrorData): RpcError {
  return { code: RPC_CODES[data.code] ?? -32000, message, data };
}
