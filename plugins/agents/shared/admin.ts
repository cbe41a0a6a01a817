// The methods that only an admin may call.
import type { InferInput, PluginChange, PluginInfo, ToolDefinition, ToolResult } from 'toolpack-runtime/plugin';
import { object, options, record, text } from 'toolpack-runtime/plugin';
import type { Approval } from './records.js';
import { RPC_PARAMS } from './rpc.js';

/** Begins the id of each agent that exists only to make one call for an admin. */
export const CALLER_PREFIX = 'console-call_';

export const ADMIN_PARAMS = {
  'admin.watch': options({}),
  'admin.reload': object({ name: text('The plugin') }),
  'admin.tools': options({}),
  'admin.callTool': object({
    containerId: RPC_PARAMS['container.get'].properties.containerId,
    agentId: text('A new id, by which to answer or interrupt the call', { pattern: `^${CALLER_PREFIX}[\\w-]{1,64}$` }),
    name: text('The tool'),
    arguments: record('', {}),
  }),
};

export type AdminName = keyof typeof ADMIN_PARAMS;
export type AdminParams<Name extends AdminName> = InferInput<(typeof ADMIN_PARAMS)[Name]>;

export interface TapTotals {
  readonly calls: number;
  readonly totalMs: number;
  readonly longestMs: number;
  /** Like those two, less the time of the taps that it waited for. */
  readonly ownMs: number;
  readonly longestOwnMs: number;
  /** How many calls have not ended, and the longest own time among them so far. */
  readonly pending: number;
  readonly pendingMs: number;
}

export interface WatchedPlugin extends Omit<PluginInfo, 'taps' | 'files'> {
  readonly taps: readonly (PluginInfo['taps'][number] & TapTotals)[];
}

export interface ChangeRecord {
  /** Counts up. */
  readonly id: number;
  readonly timestamp: number;
  readonly type: PluginChange['type'];
  readonly name?: string;
  readonly error?: { readonly code: string; readonly message: string };
}

export interface Overview {
  readonly plugins: readonly WatchedPlugin[];
  /** What is broken now. One without a name is the config's. */
  readonly failures: readonly Pick<ChangeRecord, 'name' | 'error'>[];
  /** The latest ones, oldest first. */
  readonly changes: readonly ChangeRecord[];
}

export type ToolInfo = Pick<ToolDefinition, 'name' | 'description' | 'parameters' | 'category' | 'effects'>;
export type CallResult = Pick<ToolResult, 'content' | 'images' | 'isError' | 'duration'>;

export interface AdminResults {
  'admin.watch': Overview;
  'admin.reload': { name: string };
  'admin.tools': { tools: ToolInfo[] };
  'admin.callTool': CallResult;
}

export interface AdminNotifications {
  /** The overview is out of date. Call `admin.watch` again. */
  'admin.changed': Record<string, never>;
  /** A call waits for `approval.answer`. */
  'admin.question': { agentId: string; approval: Approval };
}
