import type { AssistantEntry, Entry, ToolCall } from './entries.js';
import type { SDKError } from './errors.js';
import type { RunEvent } from './events.js';
import type { FinishReason, ModelRequest } from './model.js';
import type { RunEnd, RunOutcome } from './outcome.js';
import type { Provider } from './provider.js';
import type { AdmittedCall, GuardedCall, PathUse, Run, RunSettings, ToolDefinition } from './run.js';
import type { ApprovalAnswer, ToolAnswer, ToolResult } from './tools.js';
import type { TokenUsage } from './usage.js';

export type { ApprovalAnswer };

export interface ModelResponse {
  readonly entry: AssistantEntry;
  readonly finishReason: FinishReason;
  readonly usage: TokenUsage;
}

export interface ModelFailure {
  readonly error: SDKError;
  readonly request: ModelRequest;
  /** How many attempts at this reply have failed, on any model, this one included. */
  readonly attempt: number;
  /** Whether text or a call of the reply was streamed already. Another attempt would repeat it. */
  readonly outputShown: boolean;
}

/** Asks for another attempt, at once. A `provider` or `model` holds for the rest of the run. */
export interface ModelRetry {
  readonly retry: boolean;
  readonly provider?: string;
  readonly model?: string;
}

/** What a person can be asked about, by `kind`. A plugin with questions of its own augments it. */
export interface ApprovalRequests {
  tool: GuardedCall & {
    /** What the tool's `preview` says that the call would do. */
    readonly preview?: string;
    /**
     * What "always" would mean, as rules for `policy.rules`. Calls of one sort are offered equal rules, so an approver
     * can simply remember them. Absent where no rule could safely stand for the call.
     */
    readonly always?: readonly {
      readonly tool: string;
      readonly command?: string;
      readonly path?: string;
      readonly action: 'allow';
    }[];
  };
}

export type ApprovalRequest = {
  [Kind in keyof ApprovalRequests]: { readonly kind: Kind; readonly question: string } & ApprovalRequests[Kind];
}[keyof ApprovalRequests];

export interface Denial {
  /** What the model is told. */
  readonly deny: string;
  /** Set when a person's yes would lift the denial. A run with `approvals` then leaves the call open, and lists it. */
  readonly question?: string;
  readonly preview?: string;
}

declare module './plugin.js' {
  interface Hooks {
    event: Hook<'notify', RunEvent, never, Run>;
    runPrepare: Hook<'waterfall', RunSettings, never, Run>;
    runResume: Hook<'bail', readonly ToolCall[], RunOutcome, Run>;
    runStrategy: Hook<'bail', RunSettings, RunOutcome, Run>;
    toolsPermit: Hook<'waterfall', readonly ToolDefinition[], never, Run>;
    history: Hook<'waterfall', readonly Entry[], never, Run>;
    modelRequest: Hook<'waterfall', ModelRequest, never, Run>;
    modelStream: Hook<'waterfall', Pick<Provider, 'stream'>, never, Run>;
    modelResponse: Hook<'waterfall', ModelResponse, never, Run>;
    modelError: Hook<'bail', ModelFailure, ModelRetry, Run>;
    toolInput: Hook<'waterfall', ToolCall, never, Run>;
    toolGuard: Hook<'bail', GuardedCall, Denial, Run>;
    approvalAsk: Hook<'bail', ApprovalRequest, ApprovalAnswer, Run>;
    toolExecute: Hook<'bail', AdmittedCall, ToolAnswer, Run>;
    pathGuard: Hook<'series', PathUse>;
    toolResult: Hook<'waterfall', ToolResult, never, Run>;
    entryCommit: Hook<'series', Entry, never, Run>;
    runEnd: Hook<'series', RunEnd, never, Run>;
  }
}
