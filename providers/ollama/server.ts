import type { ProviderModelInfo } from 'toolpack-runtime/plugin';
import type { Endpoint } from '../shared/endpoint.js';
import { toJson } from '../shared/json.js';
import { describeModel } from '../shared/models.js';
import type { HttpResponse } from '../shared/transport.js';

interface Shown {
  capabilities?: string[];
  parameters?: string;
  template?: string;
  projector_info?: object;
  model_info?: Record<string, unknown>;
}

/** Ollama sets aside memory for the whole context, so a model's full length is used only when asked for. */
const LARGEST_DEFAULT_CONTEXT = 32_768;

/** An Ollama server, and what it says of its models. */
export class OllamaServer {
  readonly #described = new Map<string, ProviderModelInfo>();

  constructor(private readonly endpoint: Endpoint) {}

  send(path: string, signal: AbortSignal, body?: readonly Buffer[]): Promise<HttpResponse> {
    const { http, baseUrl, apiKey } = this.endpoint;
    const headers = { 'content-type': 'application/json', ...(apiKey && { authorization: `Bearer ${apiKey}` }) };
    return http.send(`${baseUrl}/api/${path}`, { method: body ? 'POST' : 'GET', headers, body, signal });
  }

  async ask<Answer>(path: string, signal: AbortSignal, question?: object): Promise<Answer> {
    return this.endpoint.http.json(await this.send(path, signal, question && [toJson(question)]));
  }

  async list(signal: AbortSignal): Promise<ProviderModelInfo[]> {
    const { models } = await this.ask<{ models?: { name: string }[] }>('tags', signal);
    // One damaged model must not hide the others.
    const described = await Promise.allSettled((models ?? []).map(({ name }) => this.describe(name, signal)));
    signal.throwIfAborted();
    return described.flatMap((outcome) => (outcome.status === 'fulfilled' ? outcome.value : []));
  }

  async describe(model: string, signal: AbortSignal): Promise<ProviderModelInfo> {
    const known = this.#described.get(model);
    if (known) return known;
    const shown = await this.ask<Shown>('show', signal, { model });
    const capabilities = shown.capabilities ?? likelyCapabilities(shown);
    const can = (capability: string): boolean => capabilities.includes(capability);
    const { settings, models } = this.endpoint;
    const told = {
      context: contextOf(shown),
      embeds: can('embedding'),
      blind: !can('vision'),
      reasons: can('thinking'),
    };
    const facts = {
      ...told,
      ...models.factsOf(model),
      ...(settings.contextWindow && { context: settings.contextWindow }),
    };
    const info = describeModel(model, facts, can('tools'));
    this.#described.set(model, info);
    return info;
  }

  /** Records that the server has refused this model tools, whatever it said of it before. */
  markToolless(info: ProviderModelInfo): ProviderModelInfo {
    const corrected = { ...info, capabilities: { ...info.capabilities, toolCalling: false } };
    this.#described.set(info.id, corrected);
    return corrected;
  }
}

/** For a server too old to list capabilities. A trial request for each model would load them all into memory. */
function likelyCapabilities({ template, projector_info, model_info = {} }: Shown): string[] {
  const keys = Object.keys(model_info);
  if (keys.some((key) => key.endsWith('.pooling_type'))) return ['embedding'];
  const hasTools = template?.includes('.Tools') ?? true;
  const sees = projector_info || keys.some((key) => key.includes('.vision.'));
  return [...(hasTools ? ['tools'] : []), ...(sees ? ['vision'] : [])];
}

function contextOf({ parameters = '', model_info: info = {} }: Shown): number {
  const inModelfile = /^num_ctx\s+(\d+)/m.exec(parameters)?.[1];
  const trained = Number(info[`${info['general.architecture']}.context_length`]) || Infinity;
  return Math.min(trained, Number(inModelfile ?? LARGEST_DEFAULT_CONTEXT));
}
