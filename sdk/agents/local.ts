import type { PluginControl } from 'toolpack-runtime/plugin';
import { splitContext } from '../../plugins/agents/shared/context.js';
import type { AgentEvent } from '../../plugins/agents/shared/events.js';
import type { AgentConnection, ParamsOf, RpcName, RpcResults, StreamEvent } from '../../plugins/agents/shared/rpc.js';
import type { Engine } from '../engine/engine.js';
import { Bus } from './bus.js';
import { createClient } from './client.js';
import type { Context, Link } from './link.js';
import type { AgentX, AgentXConfig } from './types.js';

/** Copied as a socket would, so that neither side can change what the other holds. */
const asJson = <Value>(value: Value): Value => JSON.parse(JSON.stringify(value));

class LocalLink implements Link {
  readonly #connection: AgentConnection;
  readonly #following = new Map<string, Promise<unknown>>();

  constructor(
    private readonly engine: Engine,
    onEvent: (event: AgentEvent) => void,
  ) {
    this.#connection = engine.kernel
      .use('agents')
      .connect(
        { containers: '*', admin: true },
        (method, params) => method === 'stream.event' && onEvent(asJson((params as StreamEvent).event)),
      );
  }

  get plugins(): PluginControl {
    return this.engine.kernel.plugins;
  }

  get connected(): boolean {
    return !this.engine.kernel.signal.aborted;
  }

  async request<Name extends RpcName>(method: Name, params: ParamsOf<Name>): Promise<RpcResults[Name]> {
    return asJson((await this.#connection.call(method, asJson(params ?? {}))) as RpcResults[Name]);
  }

  async follow(sessionIds: readonly string[]): Promise<void> {
    for (const topic of sessionIds) {
      const following = this.#following.get(topic) ?? this.request('subscribe', { topic });
      this.#following.set(topic, following);
      await following.catch(() => this.#following.delete(topic));
    }
  }

  useContext(context: Context): void {
    const { stored, live } = splitContext(context);
    this.#connection.regrant({ ...this.#connection.grant, context: { ...stored, ...live } });
  }

  async close(): Promise<void> {
    await this.engine.close();
    this.#connection.close();
  }
}

/** A client of the agents in `engine`. Disconnecting it stops the engine. */
export function localClient(engine: Engine, config: AgentXConfig): AgentX {
  const bus = new Bus();
  const link = new LocalLink(engine, (event) => {
    // No other client can come later, so the turn would wait in vain. A question from before a restart has had a listener.
    if (event.type === 'approval_request' && !event.data.isRepeated && bus.handlersOf(event.type).length === 0) {
      const reason = 'It needs approval, and there is nobody to ask. Pass "approve", or listen for approval_request.';
      client.approvals.answer(event.context.agentId, event.data.approvalId, false, reason).catch(() => {});
    }
    bus.emit(event);
  });
  const client = createClient(link, bus, config);
  return client;
}
