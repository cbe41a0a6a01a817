import type { ParamsOf, RpcCall, RpcName, RpcResults } from '../../shared/rpc.js';
import type { Reach } from '../reach.js';
import type { Parts } from '../runner.js';

export interface Call extends Parts, RpcCall {
  readonly reach: Reach;
}

export type Handlers = { [Name in RpcName]: (params: ParamsOf<Name>, call: Call) => Promise<RpcResults[Name]> };
