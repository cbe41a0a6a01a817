import type { ToolEntry } from 'toolpack-runtime/plugin';
import { type AgentEvent, type AgentEvents, agentEvent } from '../shared/events.js';
import type { AgentIds } from '../shared/records.js';
import type { RecordBody, SessionRecord, SessionStore } from '../shared/store.js';
import type { Conversation, MessageRecord } from './conversation.js';
import { toMessage } from './messages.js';

const MESSAGE_EVENTS = {
  user: 'user_message',
  assistant: 'assistant_message',
  tool: 'tool_result_message',
  error: 'error_message',
} as const;

/** Writes a turn's records and events in one order, so that no client hears of what is not stored. */
export class LogWriter {
  /** The conversation as it will be when all is written. */
  readonly conversation: Conversation;
  readonly #failure = new AbortController();
  /** Aborts when a write fails. Nothing more is written then. */
  readonly signal: AbortSignal = this.#failure.signal;
  #batch?: { records: SessionRecord[]; events: AgentEvent[] };
  #written: Promise<void> = Promise.resolve();

  constructor(
    private readonly store: SessionStore,
    readonly agent: AgentIds,
    private readonly claim: number,
    conversation: Conversation,
  ) {
    this.conversation = conversation.fork();
  }

  emit<Type extends keyof AgentEvents>(
    type: Type,
    data: AgentEvents[Type],
    position: number = this.conversation.count,
  ): void {
    this.#openBatch().events.push(agentEvent(type, data, this.agent, position));
  }

  /** Also announces the messages that the record adds. */
  record(turnId: string, body: RecordBody): void {
    const record = { ...body, turnId, at: Date.now() };
    this.#openBatch().records.push(record);
    let position = this.conversation.count;
    for (const added of this.conversation.add(record)) this.#announce(added, position++);
  }

  emitResult({ callId, content, isError }: ToolEntry, position?: number): void {
    this.emit('tool_result', { toolCallId: callId, result: content, isError }, position);
  }

  /** Resolves when all so far is stored. */
  flush(): Promise<void> {
    return this.#written;
  }

  #announce(record: MessageRecord, position: number): void {
    if (record.type === 'ended') {
      const failure = { message: record.error.message, errorCode: record.error.code };
      if (failure.errorCode === 'DRIVER_FAILED') this.emit('error_received', failure, position);
      this.emit('error', failure, position);
    } else if (record.entry.role === 'tool' && record.isMadeUp) this.emitResult(record.entry, position);
    const message = toMessage(record);
    this.emit(MESSAGE_EVENTS[message.role], message, position);
  }

  /** All that comes while one write is under way goes into the next. */
  #openBatch(): { records: SessionRecord[]; events: AgentEvent[] } {
    if (this.#batch) return this.#batch;
    const batch = { records: [], events: [] };
    this.#batch = batch;
    this.#written = this.#written.then(() => {
      this.#batch = undefined;
      return this.store.write(this.agent.sessionId, batch, this.claim);
    });
    this.#written.catch((error: unknown) => this.#failure.abort(error));
    return batch;
  }
}
