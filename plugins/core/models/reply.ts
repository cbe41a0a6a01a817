import { randomUUID } from 'node:crypto';
import type {
  AssistantEntry,
  FinishReason,
  Opaque,
  ReplyWriter,
  Run,
  ToolCallPart,
  ToolCallWriter,
} from 'toolpack-runtime/plugin';
import { fault, parseArguments } from 'toolpack-runtime/plugin';

const MOST_CALLS = 1000;

interface Prose {
  readonly type: 'text' | 'reasoning';
  text: string;
  opaque?: Opaque;
}

interface PendingCall {
  readonly type: 'tool_call';
  readonly id: string;
  readonly name: string;
  json: string;
  opaque?: Opaque;
}

/** Turns a provider's deltas into events as they come, and into one entry at the end. */
export class Reply implements ReplyWriter {
  readonly #parts: (Prose | PendingCall)[] = [];
  readonly #ids = new Set<string>();

  constructor(private readonly run: Run) {}

  /** Reasoning does not count: to think again repeats nothing of the answer. */
  get hasOutput(): boolean {
    return this.#parts.some((part) => part.type === 'tool_call' || (part.type === 'text' && part.text !== ''));
  }

  text(text: string): void {
    if (!text) return;
    this.#openProse('text').text += text;
    this.run.emit({ type: 'text_delta', text });
  }

  reasoning(text: string): void {
    if (!text) return;
    this.#openProse('reasoning').text += text;
    this.run.emit({ type: 'reasoning_delta', text });
  }

  seal(type: Prose['type'], opaque: Opaque): void {
    this.#openProse(type).opaque = opaque;
  }

  toolCall(name: string, givenId?: string | null): ToolCallWriter {
    if (this.#ids.size >= MOST_CALLS)
      throw fault('LIMIT_EXCEEDED', `The model made more than ${MOST_CALLS} calls in one reply. None was run.`);
    const id = givenId && !this.#isTaken(givenId) ? givenId : `call_${randomUUID().replaceAll('-', '')}`;
    const call: PendingCall = { type: 'tool_call', id, name, json: '' };
    this.#ids.add(id);
    this.#parts.push(call);
    this.run.emit({ type: 'tool_call_start', id, name });
    return {
      append: (json) => {
        call.json += json;
        if (json) this.run.emit({ type: 'tool_call_delta', id, json });
      },
      attach: (opaque) => {
        call.opaque = opaque;
      },
    };
  }

  content(finishReason: FinishReason): AssistantEntry['content'] {
    const wasCut = finishReason !== 'stop' && finishReason !== 'tool_calls';
    return this.#parts.map((part) => (part.type === 'tool_call' ? finish(part, wasCut) : part));
  }

  #isTaken(id: string): boolean {
    const hasIt = (part: AssistantEntry['content'][number]): boolean => part.type === 'tool_call' && part.id === id;
    return (
      this.#ids.has(id) || this.run.entries.some((entry) => entry.role === 'assistant' && entry.content.some(hasIt))
    );
  }

  #openProse(type: Prose['type']): Prose {
    const last = this.#parts.at(-1);
    if (last?.type === type && !last.opaque) return last;
    const part: Prose = { type, text: '' };
    this.#parts.push(part);
    return part;
  }
}

function finish({ json, ...call }: PendingCall, replyWasCut: boolean): ToolCallPart {
  const parsed = parseArguments(json);
  // In a reply that was cut, no arguments may only mean none yet.
  if (!replyWasCut || (json.trim() && !parsed.malformed)) return { ...call, ...parsed };
  const malformed = 'The reply was cut off before the arguments were complete. Send less in one call.';
  return { ...call, arguments: {}, malformed };
}
