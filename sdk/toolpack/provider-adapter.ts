import type { CompletionResponse, ModelRequest, Provider, ProviderModelInfo, ReplyEnd } from 'toolpack-runtime/plugin';
import { InvalidRequestError, isRecord } from 'toolpack-runtime/plugin';
import { fromUsage } from '../../kit/usage.js';
import type {
  CompletionChunk,
  CompletionRequest,
  EmbeddingRequest,
  EmbeddingResponse,
  Message,
} from '../../schemas/completion.js';
import { toMessage } from './messages.js';

/**
 * The simple way to bring a provider of your own: one request in, one reply out. The runtime runs the tools.
 * @example
 * class Echo extends ProviderAdapter {
 *   name = 'echo';
 *   async generate({ messages }: CompletionRequest) {
 *     return { content: String(messages.at(-1)?.content) };
 *   }
 * }
 * const sdk = await Toolpack.init({ customProviders: [new Echo()] });
 */
export abstract class ProviderAdapter {
  /** May be left out when `customProviders` is a record, whose keys are the names. */
  declare name?: string;

  abstract generate(request: CompletionRequest): Promise<CompletionResponse>;

  /** Serves `sdk.stream`. By default the whole reply comes as one chunk. */
  async *stream(request: CompletionRequest): AsyncGenerator<CompletionChunk> {
    yield asChunk(await this.generate(request));
  }

  async embed(_request: EmbeddingRequest): Promise<EmbeddingResponse> {
    throw new InvalidRequestError(`${this.getDisplayName()} has no embeddings.`);
  }

  getDisplayName(): string {
    return this.name ?? this.constructor.name;
  }

  /** The first is the model of a request that names none. */
  async getModels(): Promise<ProviderModelInfo[]> {
    return [];
  }

  /** Called when the provider is unloaded. */
  async disconnect(): Promise<void> {}
}

function asChunk(response: CompletionResponse): CompletionChunk {
  if (!isRecord(response)) throw new Error('Its "generate" must resolve to an object, such as { content: "text" }.');
  const { content, ...rest } = response;
  return { ...rest, delta: content ?? '' };
}

/** An adapter as the runtime's own kind of provider. A plain object with only `generate` works too. */
export function bridgeAdapter(name: string, adapter: ProviderAdapter): Provider {
  const listModels = async (): Promise<ProviderModelInfo[]> => (await adapter.getModels?.()) ?? [];
  let firstModel: string | undefined;
  return {
    name,
    displayName: adapter.getDisplayName?.() ?? name,
    listModels,
    async defaultModel() {
      firstModel ??= (await listModels())[0]?.id ?? 'default';
      return firstModel;
    },
    async stream(modelRequest, reply, { signal, incremental = true }) {
      const stream = incremental && typeof adapter.stream === 'function';
      const request = { ...toCompletionRequest(modelRequest), signal, stream };
      let end: ReplyEnd = { finishReason: 'stop' };
      for await (const chunk of stream ? adapter.stream(request) : [asChunk(await adapter.generate(request))]) {
        signal.throwIfAborted();
        if (!isRecord(chunk)) throw new Error('Its "stream" must yield objects, such as { delta: "text" }.');
        reply.reasoning(chunk.reasoning ?? '');
        reply.text(chunk.delta);
        for (const call of chunk.tool_calls ?? []) {
          reply
            .toolCall(call.name, call.id)
            .append(typeof call.arguments === 'string' ? call.arguments : JSON.stringify(call.arguments ?? {}));
        }
        end = {
          finishReason: chunk.finish_reason ?? end.finishReason,
          usage: chunk.usage ? fromUsage(chunk.usage) : end.usage,
        };
      }
      return end;
    },
    embed:
      adapter.embed &&
      (async ({ input, model }, { signal }) => {
        const { embeddings, usage } = await adapter.embed({ input: [...input], model, signal });
        return { embeddings, usage: usage && fromUsage(usage) };
      }),
  };
}

function toCompletionRequest(request: ModelRequest): CompletionRequest {
  const { model, system, entries, tools, temperature, responseFormat } = request;
  const preamble: Message[] = system ? [{ role: 'system', content: system }] : [];
  return {
    model,
    messages: [...preamble, ...entries.map(toMessage)],
    temperature,
    top_p: request.topP,
    max_tokens: request.maxTokens,
    response_format: responseFormat?.type === 'json_schema' ? responseFormat : responseFormat?.type,
    ...(tools.length > 0 && {
      tools: tools.map(({ name, description, parameters }) => ({
        type: 'function',
        function: { name, description, parameters },
      })),
      tool_choice: request.toolChoice,
    }),
  };
}
