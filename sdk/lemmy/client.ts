import type { Entry, FinishReason, RunEvent, RunResult, TokenUsage } from 'toolpack-runtime/plugin';
import { AbortError, InvalidRequestError, once, RateLimitError, SDKError } from 'toolpack-runtime/plugin';
import type { ToolpackInitConfig } from '../engine/config.js';
import { Engine } from '../engine/engine.js';
import { Context } from './context.js';
import { readEnvironment } from './environment.js';
import { fromToolEntry, toAssistantMessage, toEntries } from './messages.js';
import type { AskInput, AskResult, AssistantMessage, Message, ModelError, Tokens } from './types.js';

export interface ClientConfig {
  model?: string;
  apiKey?: string;
  baseURL?: string;
  maxRetries?: number;
  /** Anything else that `Toolpack.init` takes, such as `plugins` or `budget`. No config file is read. */
  runtime?: ToolpackInitConfig;
}

export interface AskOptions {
  context?: Context;
  onChunk?: (text: string) => void;
  onThinkingChunk?: (text: string) => void;
  signal?: AbortSignal;
  /** The same as `signal`. */
  abortSignal?: AbortSignal;
  /** With `false`, the model's calls are returned for `context.executeTools`. */
  autoExecute?: boolean;
  /** The default is 50. */
  maxToolRounds?: number;
  maxOutputTokens?: number;
  temperature?: number;
}

const STOP_REASONS = {
  stop: 'complete',
  tool_calls: 'tool_call',
  length: 'max_tokens',
  content_filter: 'content_filter',
  error: 'complete',
} as const satisfies Record<FinishReason, string>;

const ONE_AT_A_TIME = 'The context is busy with another question. Await that one, or ask in context.clone().';

const tokensOf = ({ inputTokens, outputTokens }: TokenUsage): Tokens => ({ input: inputTokens, output: outputTokens });

/** One model, in the API of lemmy. Its engine starts with the first question, and never keeps the process alive. */
export class ChatClient {
  readonly #engine: () => Promise<Engine>;

  /** @internal */
  constructor(
    private readonly provider: string,
    type: string,
    private readonly config: ClientConfig,
  ) {
    const { model, apiKey, baseURL: baseUrl, maxRetries, runtime } = config;
    const providers = { [provider]: { type, model, apiKey, baseUrl } };
    this.#engine = once(() =>
      Engine.start({ configPath: false, retry: { maxRetries }, ...runtime, providers, defaultProvider: provider }),
    );
  }

  getProvider(): string {
    return this.provider;
  }

  getModel(): string | undefined {
    return this.config.model;
  }

  /** Runs the context's tools until the model answers. A model's failure is a result, and an abort rejects. */
  async ask(input: string | AskInput, options: AskOptions = {}): Promise<AskResult> {
    const { context = new Context({ env: this.config.runtime?.env }) } = options;
    if (context.isAsking) return failure(new InvalidRequestError(ONE_AT_A_TIME));
    context.isAsking = true;
    try {
      return await this.#answer(typeof input === 'string' ? { content: input } : input, context, options);
    } finally {
      context.isAsking = false;
      if (!options.context) await context.close();
    }
  }

  async #answer(question: AskInput, context: Context, options: AskOptions): Promise<AskResult> {
    if (!question?.content && !question?.toolResults?.length && !question?.attachments?.length)
      return failure(new InvalidRequestError('The question is empty.'));
    const { signal = options.abortSignal, maxToolRounds = 50, autoExecute, temperature } = options;
    const engine = await this.#engine();
    const { security } = readEnvironment(engine.kernel.use('host').env);
    const settings = {
      ...(await context.runtime.runSettings(context.listTools(), security)),
      ...{ maxToolRounds, autoExecute, temperature, maxTokens: options.maxOutputTokens },
      system: context.getSystemMessage(),
      direct: true,
    };

    // These calls ran outside this engine, which alone knows the client's key.
    const { redact } = engine.kernel.use('secrets');
    const toolResults = question.toolResults?.map((result) => ({ ...result, content: redact(result.content) }));
    const message: Message = { ...question, ...(toolResults && { toolResults }), role: 'user', timestamp: new Date() };
    context.addMessage(message);
    const turn = new Turn(context, options);
    const { onEvent, onEntry } = turn;
    try {
      const entries = toEntries(context.messages);
      return turn.success(
        await engine.run({ entries, settings, signal, onEvent, onEntry }, context.runtime.sessionOn(engine)),
      );
    } catch (error) {
      if (error instanceof AbortError || !(error instanceof SDKError)) throw error;
      // Left in, it would be asked twice on a retry, or fail every later question too. Results are work done, and stay.
      if (context.getLastMessage() === message && !toolResults?.length) context.messages.pop();
      return failure(error);
    }
  }
}

/** Writes one run into its context as it goes, so that a failure or an abort loses nothing. */
class Turn {
  #rootId?: string;
  #model = { provider: '', model: '' };
  #facts: Pick<AssistantMessage, 'usage' | 'took'> = { usage: { input: 0, output: 0 }, took: 0 };
  #reply?: AssistantMessage;

  constructor(
    private readonly context: Context,
    private readonly options: AskOptions,
  ) {}

  readonly onEvent = (event: RunEvent): void => {
    this.#rootId ??= event.runId;
    if (event.runId !== this.#rootId) return;
    if (event.type === 'text_delta') this.options.onChunk?.(event.text);
    else if (event.type === 'reasoning_delta') this.options.onThinkingChunk?.(event.text);
    else if (event.type === 'model_start') this.#model = { provider: event.provider, model: event.model };
    else if (event.type === 'model_end') this.#facts = { usage: tokensOf(event.usage), took: event.duration / 1000 };
    else if (event.type === 'run_end' && this.#reply)
      this.context.spending.push({ ...this.#model, ...tokensOf(event.usage), cost: event.usage.cost });
  };

  readonly onEntry = (entry: Entry): void => {
    const { messages } = this.context;
    if (entry.role === 'assistant') {
      this.#reply = toAssistantMessage(entry, this.#facts);
      messages.push(this.#reply);
    } else if (entry.role === 'tool') {
      const last = messages.at(-1);
      if (last?.role === 'user') last.toolResults?.push(fromToolEntry(entry));
      else messages.push({ role: 'user', toolResults: [fromToolEntry(entry)], timestamp: new Date() });
    }
  };

  success({ finishReason, usage, limitReached, text }: RunResult): AskResult {
    const message =
      this.#reply ?? toAssistantMessage({ role: 'assistant', content: [{ type: 'text', text }] }, this.#facts);
    return {
      type: 'success',
      stopReason: STOP_REASONS[finishReason],
      message,
      tokens: tokensOf(usage),
      cost: usage.cost,
      ...(limitReached && { limitReached }),
    };
  }
}

const ERROR_TYPES: Readonly<Record<string, ModelError['type']>> = {
  AUTHENTICATION_ERROR: 'auth',
  RATE_LIMIT_ERROR: 'rate_limit',
  CONNECTION_ERROR: 'network',
  TIMEOUT_ERROR: 'network',
  INVALID_REQUEST_ERROR: 'invalid_request',
  CONTEXT_OVERFLOW: 'invalid_request',
};

function failure(error: SDKError): AskResult {
  const { code, message, statusCode = 0 } = error;
  const retryable = code !== 'QUOTA_EXCEEDED' && (statusCode === 429 || statusCode >= 500);
  const wait = error instanceof RateLimitError && { retryAfter: error.retryAfter };
  return { type: 'error', error: { type: ERROR_TYPES[code] ?? 'api_error', message, retryable, ...wait } };
}

/**
 * The key defaults to `ANTHROPIC_API_KEY`.
 * @example
 * const result = await createAnthropicClient({ model: 'claude-sonnet-5-6' }).ask('Hello');
 */
export const createAnthropicClient = (config: ClientConfig = {}): ChatClient =>
  new ChatClient('anthropic', 'anthropic', config);

/** The key defaults to `OPENAI_API_KEY`. With another `baseURL`, it speaks Chat Completions. */
export const createOpenAIClient = (config: ClientConfig = {}): ChatClient => new ChatClient('openai', 'openai', config);

/** The key defaults to `GEMINI_API_KEY`. */
export const createGoogleClient = (config: ClientConfig = {}): ChatClient => new ChatClient('google', 'gemini', config);

/**
 * The same clients, under the names that lemmy's own source gives them.
 * @example
 * const result = await lemmy.anthropic().ask('Hello');
 */
export const lemmy: Readonly<Record<'anthropic' | 'openai' | 'google', (config?: ClientConfig) => ChatClient>> = {
  anthropic: createAnthropicClient,
  openai: createOpenAIClient,
  google: createGoogleClient,
};
