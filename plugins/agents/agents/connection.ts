import { setMaxListeners } from 'node:events';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { didYouMean, fault, type Kernel, problemsWith } from 'toolpack-runtime/plugin';
import { agentEvent, type Cursor } from '../shared/events.js';
import type { AgentIds } from '../shared/records.js';
import type { AgentConnection, Grant, RpcCall, StreamEvent } from '../shared/rpc.js';
import type { Feed } from '../shared/store.js';
import { isGranted } from './granted-store.js';

const BREAK_EVERY_MS = 10;

/** Each request finds its method anew, so a connection outlasts a reload. */
export class Connection implements AgentConnection {
  readonly #lifetime = new AbortController();
  readonly signal: AbortSignal = this.#lifetime.signal;
  readonly #followed = new Map<string, { agent: AgentIds; cursor: Cursor; stop(): void }>();
  #feed?: Feed;
  #lastBreak = 0;
  #lastBegun: Promise<void> = Promise.resolve();

  constructor(
    private readonly kernel: Kernel,
    public grant: Grant,
    readonly notify: AgentConnection['notify'],
  ) {
    setMaxListeners(0, this.signal);
  }

  regrant(grant: Grant): void {
    this.grant = grant;
    for (const [sessionId, { agent }] of this.#followed)
      if (!isGranted(grant, agent.containerId)) this.unfollow(sessionId);
  }

  call(method: string, params: unknown): Promise<unknown> {
    const [earlier, grant] = [this.#lastBegun, this.grant];
    let letOthersBegin = (): void => {};
    this.#lastBegun = new Promise((resolve) => {
      letOthersBegin = resolve;
    });
    return earlier
      .then(() => this.#giveWay())
      .then(() => this.#handle(method, params ?? {}, { connection: this, grant, letOthersBegin }))
      .finally(letOthersBegin);
  }

  async follow(agent: AgentIds, after?: Cursor | null): Promise<Cursor> {
    const { sessionId: topic, containerId } = agent;
    const { feed } = this.kernel.use('store');
    const known = this.#followed.get(topic);
    // To stop and begin again would lose what is written in between.
    if (known && !after) return { ...known.cursor };
    const cursor = { feed: feed.id, seq: 0 };
    const send = (event: StreamEvent['event']): void => {
      cursor.seq = event.seq;
      this.notify('stream.event', { topic, feed: feed.id, event });
    };
    // No event has the number 0, so a cursor of another feed always leads to a skip.
    const wanted = after ? (after.feed === feed.id ? after.seq : -1) : undefined;

    this.unfollow(topic);
    const { seq, stop } = await feed.follow(topic, wanted, {
      next: send,
      skipTo: (last) => send({ ...agentEvent('resync', {}, agent), seq: last }),
    });
    cursor.seq = Math.max(cursor.seq, seq);
    if (this.signal.aborted || !isGranted(this.grant, containerId)) stop();
    else this.#followed.set(topic, { agent, cursor, stop });
    return { feed: feed.id, seq: Math.max(seq, 0) };
  }

  unfollow(sessionId: string): void {
    this.#followed.get(sessionId)?.stop();
    this.#followed.delete(sessionId);
  }

  close(): void {
    this.#lifetime.abort();
    for (const sessionId of this.#followed.keys()) this.unfollow(sessionId);
  }

  /** SQLite answers without the event loop, so a batch of requests would otherwise be one long stall. */
  async #giveWay(): Promise<void> {
    if (performance.now() - this.#lastBreak < BREAK_EVERY_MS) return;
    await nextTurn();
    this.#lastBreak = performance.now();
  }

  /** A reload of the store leaves the old feed silent. */
  async #keepTo(feed: Feed): Promise<void> {
    if (feed === this.#feed) return;
    this.#feed = feed;
    for (const { agent } of [...this.#followed.values()]) await this.follow(agent, { feed: '', seq: 0 });
  }

  async #handle(name: string, params: unknown, call: RpcCall): Promise<unknown> {
    const lease = this.kernel.lease();
    try {
      await this.#keepTo(lease.use('store').feed);
      const methods = lease.items('rpcMethods');
      const method = methods.get(name);
      if (!method) {
        const shown = name.slice(0, 100);
        throw fault('METHOD_UNKNOWN', `There is no method "${shown}".${didYouMean(shown, methods.keys())}`);
      }
      const problems = await problemsWith(method.params, params);
      if (problems) throw fault('PARAMS_INVALID', `${name}: ${problems}`);
      return await method.handle(params as never, call);
    } finally {
      lease.release();
    }
  }
}
