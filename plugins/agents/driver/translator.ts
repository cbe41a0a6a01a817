import type { AssistantEntry, FinishReason, Run, RunOutcome, TokenUsage, ToolCallPart } from 'toolpack-runtime/plugin';
import { ProviderError, parseArguments } from 'toolpack-runtime/plugin';
import type { AgentEvents, StopReason } from '../shared/events.js';
import type { DriverEvent } from '../shared/platform.js';

type Known = { [Type in keyof AgentEvents]: { type: Type; data: AgentEvents[Type] } }[keyof AgentEvents];

interface Reply {
  readonly began: number;
  readonly calls: Map<string, { name: string; json: string }>;
  text: string;
  usage?: TokenUsage;
}

const FINISH_REASONS: Partial<Record<StopReason, FinishReason>> = {
  max_tokens: 'length',
  content_filter: 'content_filter',
  tool_use: 'tool_calls',
};

/** Plays a driver's events as a run's own, so that they are stored and told like any model's. */
export class Translator {
  readonly #names = new Map<string, string>();
  #model = '';
  #reply?: Reply;
  #outcome: RunOutcome = { text: '', finishReason: 'stop' };

  constructor(private readonly run: Run) {}

  async play(events: AsyncIterable<DriverEvent>): Promise<RunOutcome> {
    for await (const event of events) {
      this.run.signal.throwIfAborted();
      await this.#take(event as Known);
    }
    await this.#finishReply('end_turn');
    return this.#outcome;
  }

  async #take({ type, data }: Known): Promise<void> {
    const { run } = this;
    if (type === 'message_start') {
      await this.#finishReply('other');
      this.#model = data.model ?? '';
      this.#openReply();
    } else if (type === 'text_delta') {
      this.#openReply().text += data.text;
      run.emit({ type, text: data.text });
    } else if (type === 'tool_use_start') this.#call(data.toolCallId, data.toolName);
    else if (type === 'input_json_delta') {
      const [id, call] = [...this.#openReply().calls].at(-1) ?? [];
      if (!id || !call) return;
      call.json += data.partialJson;
      run.emit({ type: 'tool_call_delta', id, json: data.partialJson });
    } else if (type === 'tool_use_stop')
      this.#call(data.toolCallId, data.toolName).json = JSON.stringify(data.input ?? {});
    else if (type === 'message_delta' && this.#reply) this.#reply.usage = data.usage;
    else if (type === 'message_stop') await this.#finishReply(data.stopReason);
    else if (type === 'tool_result') {
      const { toolCallId: callId, result, isError = false } = data;
      if (this.#reply?.calls.has(callId)) await this.#finishReply('tool_use');
      const content = typeof result === 'string' ? result : (JSON.stringify(result) ?? '');
      await run.commit({ role: 'tool', callId, name: this.#names.get(callId) ?? '', content, isError });
    } else if (type === 'error') throw new ProviderError(data.message, data.errorCode);
  }

  #openReply(): Reply {
    if (!this.#reply) this.run.emit({ type: 'model_start', provider: 'driver', model: this.#model });
    this.#reply ??= { began: performance.now(), calls: new Map(), text: '' };
    return this.#reply;
  }

  #call(id: string, name: string): { json: string } {
    const { calls } = this.#openReply();
    const call = calls.get(id) ?? { name, json: '' };
    if (!calls.has(id)) this.run.emit({ type: 'tool_call_start', id, name });
    calls.set(id, call);
    this.#names.set(id, call.name);
    return call;
  }

  async #finishReply(stopReason: StopReason): Promise<void> {
    if (!this.#reply) return;
    const { text, calls, began, usage = { inputTokens: 0, outputTokens: 0 } } = this.#reply;
    this.#reply = undefined;
    const parts = [...calls].map(
      ([id, { name, json }]): ToolCallPart => ({ type: 'tool_call', id, name, ...parseArguments(json) }),
    );
    const content = text ? [{ type: 'text', text } as const, ...parts] : parts;
    const entry: AssistantEntry = { role: 'assistant', content, provider: 'driver', model: this.#model };
    const finishReason = FINISH_REASONS[stopReason] ?? 'stop';
    this.#outcome = { text, finishReason };
    this.run.spend(usage);
    this.run.emit({ type: 'model_end', entry, finishReason, usage, duration: performance.now() - began });
    await this.run.commit(entry);
  }
}
