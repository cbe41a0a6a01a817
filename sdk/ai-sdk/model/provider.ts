import { fault, InvalidRequestError, type ModelRequest, type Provider } from 'toolpack-runtime/plugin';
import { type Encoded, Encoder } from '../../../providers/shared/encoder.js';
import { ModelTable } from '../../../providers/shared/models.js';
import { PlainTextReader } from '../../../providers/shared/plain-text.js';
import type { ModelFacts } from '../../../providers/shared/settings.js';
import { typedError } from './errors.js';
import { promptFormat, promptOf } from './prompt.js';
import { readReply, type StreamPart } from './reply.js';

/** A language model of the AI SDK, such as `bedrock('…')`. */
export interface AiSdkModel {
  readonly specificationVersion: string;
  readonly provider: string;
  readonly modelId: string;
  doStream(options: never): PromiseLike<{ readonly stream: object }>;
}

/** The AI SDK knows no limits or prices, so compaction and cost budgets need them from here. */
export interface ModelOptions extends Pick<ModelFacts, 'context' | 'price' | 'blind' | 'pdf'> {
  /** The provider's name. The default is the vendor's, such as `amazon-bedrock`. */
  readonly name?: string;
  /** Passed to every call, as `streamText` would. */
  readonly providerOptions?: Readonly<Record<string, object>>;
}

/**
 * A provider for one language model of the AI SDK.
 * @example const sdk = await Toolpack.init({ customProviders: [fromModel(bedrock(modelId), { context: 200_000 })] });
 */
export function fromModel(model: AiSdkModel, options: ModelOptions = {}): Provider {
  const version = model?.specificationVersion;
  if (version !== 'v3' && version !== 'v4') {
    const given = version ? `one of specification ${version}` : JSON.stringify(model);
    throw new InvalidRequestError(
      `fromModel takes a model of AI SDK 6 or 7, such as openai('gpt-4.1'), and not ${given}.`,
    );
  }
  const { name = model.provider.replace(/\..*/, ''), providerOptions, ...facts } = options;
  const models = new ModelTable({ [model.modelId]: facts });
  const encoder = new Encoder(promptFormat(version), { models, hostedTools: [] });
  return {
    name,
    type: 'custom',
    defaultModel: () => model.modelId,
    contextWindow: () => facts.context,
    takesPdf: () => facts.pdf ?? true,
    listModels: async () => models.list(),
    async stream(request, reply, call) {
      if (request.model !== model.modelId)
        throw fault(
          'MODEL_MISSING',
          `"${request.provider}" has only ${model.modelId}. Call fromModel for ${request.model} too.`,
        );
      const encoded = await encoder.encode(request, call);
      const reader = new PlainTextReader(reply, request, facts);
      try {
        const given = { ...callOptions(request, encoded), providerOptions, abortSignal: call.signal };
        const { stream } = await model.doStream(given as never);
        const end = await readReply(stream as AsyncIterable<StreamPart>, reader, encoded.names);
        return {
          ...end,
          finishReason: reader.finish(end.finishReason),
          usage: models.priced(request.model, end.usage),
        };
      } catch (error) {
        throw typedError(request.provider, error);
      }
    },
  };
}

function callOptions(request: ModelRequest, { history, tools }: Encoded): object {
  const { system, temperature, topP, maxTokens, toolChoice, responseFormat: format } = request;
  return {
    prompt: promptOf(system, history),
    temperature,
    topP,
    maxOutputTokens: maxTokens,
    responseFormat: format && { ...format, type: format.type === 'text' ? 'text' : 'json' },
    ...(tools && { tools: JSON.parse(`[${Buffer.concat(tools)}]`), toolChoice: { type: toolChoice } }),
  };
}
