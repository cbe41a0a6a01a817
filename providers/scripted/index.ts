import type { Awaitable, FinishReason, ModelRequest, Provider, TokenUsage } from 'toolpack-runtime/plugin';
import { ProviderError } from 'toolpack-runtime/plugin';

export interface ScriptedCall {
  readonly name: string;
  /** A string is sent as it is, so it can be malformed on purpose. */
  readonly arguments?: object | string;
  readonly id?: string;
}

export interface ScriptedReply {
  /** An array is streamed one delta an item. */
  readonly text?: string | readonly string[];
  readonly reasoning?: string;
  readonly calls?: readonly ScriptedCall[];
  readonly finishReason?: FinishReason;
  readonly usage?: TokenUsage;
  /** Thrown after the rest has been streamed. */
  readonly error?: Error;
}

type Reply = string | ScriptedReply;
type Responder = (request: ModelRequest, signal: AbortSignal) => Awaitable<Reply>;

/** Replies to give in turn, or one function that answers every request. */
export type Script = readonly (Reply | Responder)[] | Responder;

export interface ScriptedProvider extends Provider {
  /** Every request so far. */
  readonly requests: readonly ModelRequest[];
}

/**
 * A provider that plays a script in place of a model. It is a plugin too.
 * @example
 * const model = scripted([{ calls: [{ name: 'fs.read_file', arguments: { path: 'a.txt' } }] }, 'It says hello.']);
 * const sdk = await Toolpack.init({ plugins: [model], tools: true });
 */
export function scripted(script: Script, overrides: Partial<Omit<Provider, 'stream'>> = {}): ScriptedProvider {
  const requests: ModelRequest[] = [];
  return {
    name: 'scripted',
    displayName: 'Scripted',
    defaultModel: () => 'scripted',
    ...overrides,
    requests,
    async stream(request, writer, { signal }) {
      const turn = requests.push(request);
      const step = typeof script === 'function' ? script : script[turn - 1];
      if (step === undefined) throw new ProviderError(`The script has no reply for request ${turn}.`, undefined, 400);
      const given = typeof step === 'function' ? await step(request, signal) : step;
      const reply: ScriptedReply = typeof given === 'string' ? { text: given } : given;
      const { text = [], reasoning = '', calls = [], usage = { inputTokens: 10, outputTokens: 5 } } = reply;

      writer.reasoning(reasoning);
      for (const delta of [text].flat()) writer.text(delta);
      for (const { name, id, arguments: args = {} } of calls) {
        writer.toolCall(name, id).append(typeof args === 'string' ? args : JSON.stringify(args));
      }
      if (reply.error) throw reply.error;
      return { finishReason: reply.finishReason ?? (calls.length > 0 ? 'tool_calls' : 'stop'), usage };
    },
  };
}
