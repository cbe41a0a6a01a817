import { type AgentEvent, type AgentEvents, agentEvent } from '../shared/events.js';
import type { AgentIds } from '../shared/records.js';
import type { RecordBody, SessionRecord, SessionStore } from '../shared/store.js';
import type { Conversation, Said } from './conversation.js';
import { toMessage } from './messages.js';

const MESSAGE_EVENTS = {
  user: 'user_message',
  assistant: 'assistant_message',
  tool: 'tool_result_message',
  error: 'error_message',
} as const;

/** Writes a turn's records and events in one order, so that no client hears of what is not stored. */
export class Scribe {
  /** The conversation as it will be when all is written. */
  readonly ahead: Conversation;
  /** Aborts when a write fails. Nothing more is written then. */
  readonly signal: AbortSignal;
  readonly #failure = new AbortController();
  #batch?: { records: SessionRecord[]; events: AgentEvent[] };
  #written: Promise<void> = Promise.resolve();

  constructor(
    private readonly store: SessionStore,
    private readonly agent: AgentIds,
    private readonly writer: number,
    conversation: Conversation,
  ) {
    this.ahead = conversation.fork();
    this.signal = this.#failure.signal;
  }

  emit<Type extends keyof AgentEvents>(type: Type, data: AgentEvents[Type], position: number = this.ahead.count): void {
    this.#openBatch().events.push(agentEvent(type, data, this.agent, position));
  }

  /** Also announces the messages that the record adds. */
  record(turnId: string, body: RecordBody, announce?: (said: Said, position: number) => void): void {
    const record = { ...body, turnId, at: Date.now() };
    this.#openBatch().records.push(record);
    let position = this.ahead.count;
    for (const said of this.ahead.add(record)) {
      const message = toMessage(said);
      announce?.(said, position);
      this.emit(MESSAGE_EVENTS[message.role], message, position++);
    }
  }

  /** Resolves when all so far is stored. */
  flush(): Promise<void> {
    return this.#written;
  }

  /** All that comes while one write is under way goes into the next. */
  #openBatch(): { records: SessionRecord[]; events: AgentEvent[] } {
    if (this.#batch) return this.#batch;
    const batch = { records: [], events: [] };
    this.#batch = batch;
    this.#written = this.#written.then(() => {
      this.#batch = undefined;
      return this.store.write(this.agent.sessionId, batch, this.writer);
    });
    this.#written.catch((error: unknown) => this.#failure.abort(error));
    return batch;
  }
}
