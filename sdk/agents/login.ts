import pLimit from 'p-limit';
import type { Cursor } from '../../plugins/agents/shared/events.js';
import type { Welcome } from '../../plugins/agents/shared/wire.js';
import type { Channel } from './channel.js';
import type { Context } from './link.js';

export interface Identity {
  headers(): Promise<Record<string, string>>;
  /** By session, the last event that the client has seen. */
  readonly cursors: ReadonlyMap<string, Cursor>;
}

/** Who the server takes one channel for. It sees each context with the credentials, as `authenticate` may go by it. */
export class Login {
  readonly #inOrder = pLimit(1);
  #context?: string;
  #containers?: string;

  constructor(
    readonly channel: Channel,
    private readonly identity: Identity,
  ) {}

  /** Authenticates, and catches up on the sessions that this may have brought within reach. */
  async enter(context: Context): Promise<Welcome> {
    const { channel, identity } = this;
    const credentials = { headers: await identity.headers(), context };
    const welcome = (await channel.request('auth', JSON.stringify(credentials))) as Welcome;
    this.#context = JSON.stringify(context);

    const containers = JSON.stringify(welcome.containers);
    if (containers !== this.#containers && identity.cursors.size > 0)
      await channel.request('session.follow', JSON.stringify({ cursors: Object.fromEntries(identity.cursors) }));
    this.#containers = containers;
    return welcome;
  }

  /** Calls `post` once the server has this context, and in the order of the calls. */
  under(context: Context, post: () => void): Promise<void> {
    return this.#inOrder(async () => {
      if (JSON.stringify(context) !== this.#context) await this.enter(context);
      post();
    });
  }
}
