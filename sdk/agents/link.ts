import type { PluginControl } from 'toolpack-runtime/plugin';
import type { ParamsOf, RpcName, RpcResults } from '../../plugins/agents/shared/rpc.js';
import type { MaybeAsync } from './types.js';

export type Context = Record<string, unknown>;

/** The way from a client to the agents, in this process or over a socket. Requests begin in the order of the calls. */
export interface Link {
  readonly connected: boolean;
  /** Only for agents in this process. */
  readonly plugins?: PluginControl;
  request<Name extends RpcName>(method: Name, params: ParamsOf<Name>): Promise<RpcResults[Name]>;
  /** Resolves once every later event of these sessions is sure to come. */
  follow(sessionIds: readonly string[]): Promise<void>;
  /** Makes this the context of the requests that follow. */
  useContext(context: Context): void;
  close(): Promise<void>;
}

export async function resolved<Value extends object>(given: MaybeAsync<Value> | undefined): Promise<Value> {
  return (typeof given === 'function' ? await given() : given) ?? ({} as Value);
}
