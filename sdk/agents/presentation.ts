import { SDKError } from 'toolpack-runtime/plugin';
import type { AgentEvent } from '../../plugins/agents/shared/events.js';
import type { AgentMessage } from '../../plugins/agents/shared/records.js';
import type { Snapshot } from '../../plugins/agents/shared/rpc.js';
import { safely, type Unsubscribe } from './bus.js';
import type { PresentationState } from './reducer.js';
import {
  addUserConversation,
  conversationsOf,
  createInitialState,
  presentationReducer,
  withApprovals,
} from './reducer.js';

export interface PresentationOptions {
  onUpdate?: (state: PresentationState) => unknown;
  /** Hears of a failed turn, and of a `send` or an `interrupt` that could not be made. */
  onError?: (error: Error) => unknown;
}

export interface SendOptions {
  /** If an earlier turn waits for an answer, says no and ends that turn, instead of waiting behind it. */
  declineApprovals?: boolean;
}

/** One agent, as a presentation needs it. */
export interface Source {
  listen(handler: (event: AgentEvent) => void): Unsubscribe;
  snapshot(): Promise<Snapshot>;
  messages(): Promise<AgentMessage[]>;
  send(
    content: string | readonly unknown[],
    options?: SendOptions,
  ): { readonly messageId: string; readonly ended: Promise<unknown> };
  interrupt(): Promise<unknown>;
}

/** An agent's conversation as the state of a UI: its history, the turn under way, and what other clients send. */
export class Presentation {
  readonly #onUpdate = new Set<NonNullable<PresentationOptions['onUpdate']>>();
  readonly #onError = new Set<NonNullable<PresentationOptions['onError']>>();
  readonly #source: Source;
  readonly #stopListening: Unsubscribe;
  /** The ids of this presentation's own messages that have no answer yet. */
  readonly #sending = new Set<string>();
  #state = createInitialState();
  /** Shown at once, until the agent has it too. */
  #unconfirmed?: { readonly messageId: string; readonly content: string };
  #snapshot: Pick<Snapshot, 'count' | 'seq'> = { count: 0, seq: 0 };
  #view = this.#state;
  /** Events that came while the snapshot was being read. */
  #held?: AgentEvent[];
  #loaded: Promise<void> = Promise.resolve();

  private constructor(source: Source) {
    this.#source = source;
    this.#stopListening = source.listen((event) => this.#receive(event));
  }

  /** @internal */
  static async open(source: Source, { onUpdate, onError }: PresentationOptions): Promise<Presentation> {
    const presentation = new Presentation(source);
    await presentation.#load().catch((error: unknown) => {
      presentation.dispose();
      throw error;
    });
    if (onError) presentation.onError(onError);
    if (onUpdate) presentation.onUpdate(onUpdate);
    return presentation;
  }

  /** The same object until something changes. */
  getState(): PresentationState {
    return this.#view;
  }

  /** Calls `handler` at once, and at every change. */
  onUpdate(handler: (state: PresentationState) => unknown): Unsubscribe {
    this.#onUpdate.add(handler);
    safely(handler, this.#view);
    return () => void this.#onUpdate.delete(handler);
  }

  onError(handler: (error: Error) => unknown): Unsubscribe {
    this.#onError.add(handler);
    return () => void this.#onError.delete(handler);
  }

  /** Resolves when the turn has ended. A failure goes to `onError`. */
  async send(content: string | readonly unknown[], options?: SendOptions): Promise<void> {
    const { messageId, ended } = this.#source.send(content, options);
    const isNext = this.#state.status === 'idle' && this.#sending.size === 0;
    if (isNext && typeof content === 'string') this.#unconfirmed = { messageId, content };
    this.#sending.add(messageId);
    this.#show(this.#state, true);
    await ended.catch((error: Error) => this.#fail(error));
    await this.#loaded;
    this.#sending.delete(messageId);
    if (this.#confirm(messageId)) this.#show(this.#state, true);
  }

  async interrupt(): Promise<void> {
    await this.#source.interrupt().catch((error: Error) => this.#fail(error));
  }

  /** Clears the state. The agent keeps its conversation. */
  reset(): void {
    this.#show(createInitialState());
  }

  dispose(): void {
    this.#stopListening();
    this.#onUpdate.clear();
    this.#onError.clear();
  }

  #receive(event: AgentEvent): void {
    const { count, seq } = this.#snapshot;
    if (this.#held) this.#held.push(event);
    else if (event.type === 'resync') this.#loaded = this.#load().catch((error: Error) => this.#fail(error));
    else if (event.seq > seq && (event.position ?? count) >= count) this.#show(this.#reduce(this.#state, event));

    // The failure of an own message comes through `send`, as an error of its own class.
    if (event.type === 'error_message' && !this.#held?.includes(event) && !this.#sending.has(event.data.turnId))
      this.#fail(new SDKError(event.data.content, event.data.errorCode));
  }

  #reduce(state: PresentationState, event: AgentEvent): PresentationState {
    if (event.type !== 'user_message') return presentationReducer(state, event);
    this.#confirm(event.data.id);
    return addUserConversation(state, event.data.content);
  }

  async #load(): Promise<void> {
    const held: AgentEvent[] = [];
    this.#held = held;
    // Should the reading fail, the old numbers must not hide the events of a new feed.
    this.#snapshot = { count: 0, seq: 0 };
    try {
      const snapshot = await this.#source.snapshot();
      const { count, isBusy, approvals, plan, events } = snapshot;
      const messages = (await this.#source.messages()).slice(0, count);
      for (const { id } of messages) this.#confirm(id);
      const status = !isBusy ? 'idle' : messages.at(-1)?.role === 'user' ? 'thinking' : 'executing';
      const stored = {
        conversations: conversationsOf(messages),
        streaming: null,
        status,
        ...(plan && { plan }),
      } as const;
      // Whatever came before a takeover is void.
      const valid = events.slice(events.findLastIndex(({ type }) => type === 'resync') + 1);
      this.#snapshot = snapshot;
      this.#show(valid.reduce((state, event) => this.#reduce(state, event), withApprovals(stored, approvals)));
    } finally {
      this.#held = undefined;
      for (const event of held) this.#receive(event);
    }
  }

  /** Returns whether that message was still shown ahead of time. */
  #confirm(messageId: string): boolean {
    const wasShown = this.#unconfirmed?.messageId === messageId;
    if (wasShown) this.#unconfirmed = undefined;
    return wasShown;
  }

  #show(state: PresentationState, force = false): void {
    if (state === this.#state && !force) return;
    this.#state = state;
    this.#view = this.#unconfirmed ? addUserConversation(state, this.#unconfirmed.content) : state;
    for (const handler of this.#onUpdate) safely(handler, this.#view);
  }

  #fail(error: Error): void {
    for (const handler of this.#onError) safely(handler, error);
  }
}
