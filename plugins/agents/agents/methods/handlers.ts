import type { ParamsOf, RpcCall, RpcName, RpcResults } from '../../shared/rpc.js';
import type { GrantedStore } from '../granted-store.js';
import type { AgentServices } from '../services.js';

export interface Call extends AgentServices, RpcCall {
  readonly granted: GrantedStore;
}

export type Handlers = { [Name in RpcName]: (params: ParamsOf<Name>, call: Call) => Promise<RpcResults[Name]> };
