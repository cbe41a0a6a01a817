import { SDKError } from 'toolpack-runtime/plugin';
import type { AgentIds } from '../shared/records.js';

/** Holds each container to `agents.maxTurns`. An agent takes one turn at a time, however many messages it has. */
export class TurnLimit {
  readonly #sends = new Set<{ readonly agent: AgentIds }>();

  constructor(private readonly most: number | undefined) {}

  async during<Value>(agent: AgentIds, work: () => Promise<Value>): Promise<Value> {
    if (this.most === undefined) return work();
    const own = [...this.#sends].filter((send) => send.agent.containerId === agent.containerId);
    if (new Set([agent.sessionId, ...own.map((send) => send.agent.sessionId)]).size > this.most) {
      const problem = `"${agent.containerId}" has ${this.most} agents answering already (agents.maxTurns).`;
      throw new SDKError(problem, 'LIMIT_EXCEEDED', 429);
    }
    const send = { agent };
    this.#sends.add(send);
    return work().finally(() => this.#sends.delete(send));
  }
}
