import { ConnectionError, messageOf, SDKError, TimeoutError, within } from 'toolpack-runtime/plugin';
import { assertStorable, splitContext } from '../../plugins/agents/shared/context.js';
import type { AgentEvent, Cursor } from '../../plugins/agents/shared/events.js';
import type { ParamsOf, RpcName, RpcResults, StreamEvent } from '../../plugins/agents/shared/rpc.js';
import type { Welcome } from '../../plugins/agents/shared/wire.js';
import { Channel, Dropped, type OpenSocket } from './channel.js';
import { type Context, type Link, resolved } from './link.js';
import { Login } from './login.js';
import type { AgentXConfig } from './types.js';

const FIRST_DELAY_MS = 50;
const LONGEST_DELAY_MS = 3000;
const FRAME_OVERHEAD = 100;
/** When one of these is sent again and finds nothing, the first attempt has done the job. */
const REMOVALS: readonly string[] = ['image.delete', 'agent.destroy', 'approval.answer'];

/** A request outlives its socket: it is sent again, in its order and with its context, until it has an answer. */
interface PendingRequest {
  post(login: Login): void;
  fail(error: Error): void;
}

/** Hears what the AgentX API does not tell. */
export interface LinkObserver {
  onConnected(welcome: Welcome): void;
  /** Unless it `isFinal`, the link keeps trying to connect again. */
  onDisconnected(reason: Error, isFinal: boolean): void;
  /** Any but `stream.event`. */
  onNotification(method: string, params: unknown): void;
}

export class RemoteLink implements Link {
  readonly #outstanding = new Set<PendingRequest>();
  readonly #cursors = new Map<string, Cursor>();
  readonly #following = new Map<string, Promise<unknown>>();
  /** By agent, the turn that was last seen to begin and not to end. */
  readonly #turns = new Map<string, string>();
  readonly #timeout: number;
  #login?: Login;
  #isReady = false;
  #maxFrameBytes = Number.POSITIVE_INFINITY;
  #context?: Context;
  #retry?: ReturnType<typeof setTimeout>;
  #end?: Error;

  constructor(
    private readonly url: string,
    private readonly config: AgentXConfig,
    private readonly openSocket: OpenSocket,
    private readonly onEvent: (event: AgentEvent) => void,
    private readonly observer?: LinkObserver,
  ) {
    this.#timeout = config.timeout ?? 30_000;
  }

  get connected(): boolean {
    return this.#isReady;
  }

  /** Connects, authenticates, catches up on events, and then sends what is outstanding. */
  async connect(): Promise<void> {
    const channel = new Channel(this.openSocket(this.url), this.url, (method, params) => {
      if (method === 'stream.event') this.#receive(params as StreamEvent);
      else this.observer?.onNotification(method, params);
    });
    const login = new Login(channel, { headers: () => resolved(this.config.headers), cursors: this.#cursors });
    this.#login = login;
    const welcome = await within(this.#timeout, this.#greet(login), () => this.#tooLate('Connecting')).catch(
      (error) => {
        channel.close(error);
        throw error;
      },
    );
    this.#log('connected');
    this.#isReady = !this.#end;
    this.#maxFrameBytes = welcome.maxFrameBytes;
    for (const request of this.#outstanding) request.post(login);
    if (this.#isReady) this.observer?.onConnected(welcome);

    const heartbeat = setInterval(() => this.#checkPulse(channel), welcome.heartbeatMs);
    void channel.closed.then((reason) => {
      clearInterval(heartbeat);
      this.#isReady = false;
      this.#recover(reason, 0);
    });
  }

  request<Name extends RpcName>(method: Name, params: ParamsOf<Name>): Promise<RpcResults[Name]> {
    return new Promise((resolve, reject) => {
      if (this.#end) throw this.#end;
      // An interrupt that is sent again must not stop the next turn.
      const turnId =
        method === 'agent.interrupt' ? this.#turns.get((params as ParamsOf<'agent.get'>).agentId) : undefined;
      const json = JSON.stringify(turnId ? { ...params, turnId } : params);
      if (json.length * 3 > this.#maxFrameBytes && new Blob([json]).size + FRAME_OVERHEAD > this.#maxFrameBytes) {
        const problem = `The request is larger than ${this.#maxFrameBytes} bytes (server.maxFrameBytes).`;
        throw new SDKError(problem, 'LIMIT_EXCEEDED', 413);
      }
      const context = this.#context ?? {};
      let attempts = 0;
      const settle = <Value>(finish: (value: Value) => void, value: Value): void => {
        this.#outstanding.delete(request);
        clearTimeout(timer);
        finish(value);
      };
      const onError = (error: SDKError): void => {
        if (error instanceof Dropped) return;
        const isDone = attempts > 1 && error.code === 'NOT_FOUND' && REMOVALS.includes(method);
        if (isDone) settle(resolve, { ...params, success: true } as never);
        else request.fail(error);
      };
      const attempt = (channel: Channel): void => {
        if (!this.#outstanding.has(request)) return;
        attempts++;
        channel.request(method, json).then((result) => settle(resolve, result as RpcResults[Name]), onError);
      };
      const request: PendingRequest = {
        post: (login) => void login.under(context, () => attempt(login.channel)).catch(onError),
        fail: (error) => settle(reject, error),
      };
      const timer =
        method === 'message.send' ? undefined : setTimeout(() => request.fail(this.#tooLate(method)), this.#timeout);
      this.#outstanding.add(request);
      if (this.#isReady && this.#login) request.post(this.#login);
    });
  }

  /** For a request that must not be made twice. It has no time limit, and fails if the connection is lost. */
  async requestOnce(method: string, params: object): Promise<unknown> {
    if (!this.#isReady || !this.#login) throw this.#end ?? new Dropped(`There is no connection to ${this.url}.`);
    return this.#login.channel.request(method, JSON.stringify(params));
  }

  async follow(sessionIds: readonly string[]): Promise<void> {
    const fresh = sessionIds.filter((id) => !this.#following.has(id));
    if (fresh.length > 0) {
      const cursors = Object.fromEntries(fresh.map((id) => [id, null]));
      const following = this.request('session.follow', { cursors })
        .then((result) => {
          for (const [id, cursor] of Object.entries(result.cursors))
            if (!this.#cursors.has(id)) this.#cursors.set(id, cursor);
        })
        .finally(() => {
          for (const id of fresh) if (!this.#cursors.has(id)) this.#following.delete(id);
        });
      for (const id of fresh) this.#following.set(id, following);
    }
    await Promise.all(sessionIds.map((id) => this.#following.get(id)));
  }

  useContext(context: Context): void {
    const { stored, live } = splitContext(context);
    assertStorable(live, 'a server');
    this.#context = stored;
  }

  async close(): Promise<void> {
    this.#giveUp(new ConnectionError('The client has disconnected.'));
  }

  async #greet(login: Login): Promise<Welcome> {
    await login.channel.opened;
    if (!this.#context) this.useContext(await resolved(this.config.context));
    return login.enter(this.#context ?? {});
  }

  #receive({ topic, feed, event }: StreamEvent): void {
    const last = this.#cursors.get(topic);
    if (last?.feed === feed && event.seq <= last.seq && event.type !== 'resync') return;
    this.#cursors.set(topic, { feed, seq: event.seq });
    if (event.type === 'turn_request') this.#turns.set(event.context.agentId, event.data.turnId);
    else if (event.type === 'turn_response' || event.type === 'resync') this.#turns.delete(event.context.agentId);
    this.onEvent(event);
  }

  /** A connection that has died without a word shows only by silence. */
  #checkPulse(channel: Channel): void {
    const answered = channel.request('ping', '{}').catch(() => {});
    within(this.#timeout, answered, () => new Dropped(`${this.url} fell silent.`)).catch((error) =>
      channel.close(error),
    );
  }

  #recover(reason: Error, attempt: number): void {
    if (this.#end) return;
    this.#log(messageOf(reason));
    if (this.config.autoReconnect === false || (reason as SDKError).code === 'UNAUTHORISED') {
      this.#giveUp(reason);
      return;
    }
    this.observer?.onDisconnected(reason, false);
    // At random, so that a server's clients do not all come back at once.
    const delay = Math.min(FIRST_DELAY_MS * 2 ** attempt, LONGEST_DELAY_MS) * (0.5 + Math.random() / 2);
    this.#retry = setTimeout(() => this.connect().catch((error) => this.#recover(error, attempt + 1)), delay);
  }

  #giveUp(reason: Error): void {
    if (!this.#end) this.observer?.onDisconnected(reason, true);
    this.#end ??= reason;
    this.#isReady = false;
    clearTimeout(this.#retry);
    for (const request of this.#outstanding) request.fail(reason);
    this.#login?.channel.close(reason as SDKError);
  }

  #tooLate(what: string): SDKError {
    return new TimeoutError(`${what} got no answer from ${this.url} in ${this.#timeout} ms.`);
  }

  #log(message: string): void {
    if (this.config.debug) console.error(`[agentx] ${message}`);
  }
}
