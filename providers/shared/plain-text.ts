import type { FinishReason, ModelRequest, Opaque, ReplyWriter, ToolCallWriter } from 'toolpack-runtime/plugin';
import type { ModelFacts } from './settings.js';
import { beginsLikeCall, writtenCalls } from './written-calls.js';

const OPENING = '<think>';
const CLOSING = '</think>';
/** Bounds the blank space that is held back. */
const LONGEST_START = 200;

/**
 * Reads what a server has left in a reply's text for want of a parser: a `<think>` block at its start, and calls that
 * are all the rest of it. Text is held back only for as long as it may be one of those.
 */
export class PlainTextReader implements ReplyWriter {
  #state: 'start' | 'thought' | 'after thought' | 'call' | 'text' = 'start';
  #held = '';
  #hasThought = false;
  #heldSeal?: Opaque;

  constructor(
    private readonly reply: ReplyWriter,
    private readonly request: ModelRequest,
    private readonly facts: ModelFacts,
  ) {}

  text(delta: string): void {
    if (this.#state === 'text') this.reply.text(delta);
    else this.#held += delta;
    if (this.#state === 'start') this.#readStart();
    if (this.#state === 'thought') this.#readThought();
    if (this.#state === 'after thought') {
      this.#held = this.#held.trimStart();
      this.#readAnswer();
    }
  }

  reasoning(delta: string): void {
    this.reply.reasoning(delta);
  }

  seal(type: 'text' | 'reasoning', opaque: Opaque): void {
    if (type === 'text' && this.#state !== 'text' && this.#held) this.#heldSeal = opaque;
    else this.reply.seal(type, opaque);
  }

  toolCall(name: string, id?: string | null): ToolCallWriter {
    this.#release();
    return this.reply.toolCall(name, id);
  }

  /** Writes what is still held, and says how the reply has really ended. */
  finish(reason: FinishReason): FinishReason {
    const calls = this.#state === 'call' && reason === 'stop' ? writtenCalls(this.#held, this.request) : [];
    if (calls.length === 0) this.#release();
    for (const { name, json } of calls) this.reply.toolCall(name).append(json);
    return calls.length > 0 ? 'tool_calls' : reason;
  }

  #readStart(): void {
    const start = this.#held.trimStart();
    const opens = start.startsWith(OPENING);
    if (!opens && OPENING.startsWith(start) && this.#held.length < LONGEST_START) return;
    if (opens) this.#held = start.slice(OPENING.length);
    if (opens || this.facts.startsInThought) this.#state = 'thought';
    else this.#readAnswer();
  }

  #readThought(): void {
    const held = this.#hasThought ? this.#held : this.#held.trimStart();
    const end = held.indexOf(CLOSING);
    const lastTag = held.lastIndexOf('<');
    const isCutTag = lastTag >= 0 && CLOSING.startsWith(held.slice(lastTag));
    const length = end >= 0 ? end : isCutTag ? lastTag : held.length;
    this.#hasThought ||= length > 0;
    this.reply.reasoning(held.slice(0, length));
    this.#held = held.slice(end >= 0 ? end + CLOSING.length : length);
    if (end >= 0) this.#state = 'after thought';
  }

  #readAnswer(): void {
    if (!this.#held) return;
    const verdict = beginsLikeCall(this.#held, this.request);
    if (verdict === 'yes') this.#state = 'call';
    else if (verdict === 'no' || this.#held.length > LONGEST_START) this.#release();
  }

  #release(): void {
    if (this.#state === 'text') return;
    this.reply[this.#state === 'thought' ? 'reasoning' : 'text'](this.#held);
    if (this.#heldSeal) this.reply.seal('text', this.#heldSeal);
    this.#state = 'text';
  }
}
