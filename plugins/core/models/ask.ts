import type { AssistantEntry, ModelRequest, ModelResponse, Models, Provider, Run } from 'toolpack-runtime/plugin';
import { fault, messageOf, ProviderError, SDKError } from 'toolpack-runtime/plugin';
import { Reply } from './reply.js';

type Question = Parameters<Models['ask']>[1];

/** One model call through all its hooks, tried again for as long as a `modelError` tap asks. */
export async function ask(models: Models, run: Run, question: Question): Promise<ModelResponse> {
  for (let attempt = 1; ; attempt++) {
    const { request, error } = await prepare(models.provider(run, run.settings.provider), run, question);
    const reply = new Reply(run);
    const started = performance.now();
    const outcome = error ?? (await send(models, run, request, reply));

    if (!(outcome instanceof SDKError)) {
      run.spend(outcome.usage);
      const response = await run.call('modelResponse', outcome);
      run.emit({ type: 'model_end', ...response, duration: performance.now() - started });
      return response;
    }
    run.emit({ type: 'model_error', code: outcome.code, message: outcome.message });
    const retry = await run.call('modelError', { error: outcome, request, attempt, outputShown: reply.hasOutput });
    if (!retry) throw outcome;
    if (retry.provider) run.configure({ provider: retry.provider, model: retry.model });
    else if (retry.model) run.configure({ model: retry.model });
  }
}

interface Prepared {
  readonly request: ModelRequest;
  /** Why the provider could not name its default model. The request then has an empty one, and is not sent. */
  readonly error?: SDKError;
}

async function prepare(provider: Provider, run: Run, question: Question): Promise<Prepared> {
  const { temperature, topP, maxTokens, responseFormat, answerPrompt } = run.settings;
  const format = { responseFormat, ...(answerPrompt && { expectsJson: true }) };
  const request = { provider: provider.name, temperature, topP, maxTokens, ...format, ...question };
  let model: string | undefined;
  try {
    model = run.settings.model || (await provider.defaultModel?.(run.signal));
  } catch (thrown) {
    return { request: { ...request, model: '', entries: run.entries }, error: failureOf(provider.name, run, thrown) };
  }
  if (!model) {
    throw fault(
      'MODEL_MISSING',
      `"${provider.name}" has no default model. Pass "model", or set providers.${provider.name}.model.`,
    );
  }
  // From here on, taps can tell which model the run is talking to.
  if (run.settings.provider !== provider.name || run.settings.model !== model)
    run.configure({ provider: provider.name, model });

  const entries = await run.call('history', run.entries);
  return { request: await run.call('modelRequest', { ...request, model, entries }) };
}

async function send(models: Models, run: Run, request: ModelRequest, reply: Reply): Promise<ModelResponse | SDKError> {
  const { provider, model } = request;
  const { signal, use, session } = run;
  const sessionId = session.isNamed ? session.id : undefined;
  signal.throwIfAborted();
  run.emit({ type: 'model_start', provider, model });
  try {
    const streamer = await run.call('modelStream', models.provider(run, provider));
    const end = await streamer.stream(request, reply, {
      signal,
      use,
      incremental: run.settings.incremental,
      sessionId,
    });
    signal.throwIfAborted();
    if (!end?.finishReason) throw new Error('Its "stream" must resolve to { finishReason }.');
    const { finishReason, usage = { inputTokens: 0, outputTokens: 0 } } = end;
    if (finishReason === 'error') throw new ProviderError(`"${provider}" ended its reply with an error.`);
    const content = reply.content(finishReason);
    const sources = end.sources?.length && [...new Map(end.sources.map((source) => [source.url, source])).values()];
    const entry: AssistantEntry = { role: 'assistant', content, provider, model, ...(sources && { sources }) };
    return { entry, finishReason, usage };
  } catch (thrown) {
    return failureOf(provider, run, thrown);
  }
}

/** What a provider threw, as an error for `modelError`. An abort is thrown on, since nothing may retry it. */
function failureOf(provider: string, { signal, use }: Run, thrown: unknown): SDKError {
  signal.throwIfAborted();
  const error =
    thrown instanceof SDKError
      ? thrown
      : new ProviderError(`"${provider}" failed: ${messageOf(thrown)}`, undefined, undefined, thrown);
  // Some servers quote the key that they refuse.
  return Object.assign(error, { message: use('secrets').redact(error.message) });
}
