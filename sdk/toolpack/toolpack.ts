import { EventEmitter } from 'node:events';
import type {
  Kernel,
  ModeConfig,
  PluginControl,
  Provider,
  ProviderModelInfo,
  RunEvent,
  ToolResult,
} from 'toolpack-runtime/plugin';
import { fault, messageOf, withError } from 'toolpack-runtime/plugin';
import type {
  CompletionChunk,
  EmbeddingRequest,
  EmbeddingResponse,
  ProviderInfo,
  RunRequest,
  RunResponse,
} from '../../schemas/completion.js';
import type { AnySchema, Parsed } from '../../schemas/json-schema.js';
import type { ToolProject } from '../../schemas/tool-project.js';
import type { ToolpackInitConfig } from '../engine/config.js';
import { AIClient } from './client.js';
import { Connection } from './connection.js';
import { PlanDecisions } from './plan-decisions.js';
import { Requests } from './requests.js';
import { sessionIn } from './run-options.js';
import { emitToolEvents } from './tool-events.js';
import { emitWorkflowEvent, type WorkflowEvents, WorkflowExecutor } from './workflow-executor.js';

export interface ToolpackEvents extends WorkflowEvents {
  /** Every event of every run that this instance starts. */
  event: [RunEvent];
}

/** The event that puts each kind of question. Whoever listens to any other event of a `Toolpack` only observes. */
const QUESTIONS = { plan: 'workflow:plan_created', step: 'workflow:step_failed' } as const;

/**
 * A runtime with its plugins loaded.
 * @example
 * const sdk = await Toolpack.init({ provider: 'openai', tools: true });
 * const { content } = await sdk.generate('Which test is the slowest?');
 * await sdk.disconnect();
 */
export class Toolpack extends EventEmitter<ToolpackEvents> {
  /** Loads, reloads and unloads plugins while runs go on. */
  readonly plugins: PluginControl;
  readonly #connection: Connection;
  readonly #kernel: Kernel;
  readonly #client: AIClient;
  readonly #requests: Requests;
  readonly #workflow: WorkflowExecutor;

  private constructor(connection: Connection, decisions: PlanDecisions) {
    super();
    this.#connection = connection;
    this.#kernel = connection.engine.kernel;
    this.#client = new AIClient(connection);
    this.#requests = new Requests(connection, {}, (event) => this.#announce(event));
    this.#workflow = new WorkflowExecutor(connection, decisions, (event) => this.#announce(event));
    this.plugins = this.#kernel.plugins;
    decisions.isHeard = (kind) =>
      this.listenerCount(QUESTIONS[kind]) > 0 ||
      [QUESTIONS[kind], 'workflow:progress' as const].some((name) => this.#workflow.listenerCount(name) > 0);
  }

  /** Reads `toolpack.config.*`, merges `config` over it, and loads the plugins that result. */
  static async init(config: ToolpackInitConfig = {}): Promise<Toolpack> {
    const decisions = new PlanDecisions();
    const connection = new Connection(config, [decisions]);
    await connection.open();
    return new Toolpack(connection, decisions);
  }

  /** Runs a request to its end, tool calls included. */
  generate<const Output extends AnySchema>(
    request: RunRequest<Output> | string,
    provider?: string,
  ): Promise<RunResponse<Parsed<Output>>> {
    return this.#requests.generate(request, provider);
  }

  /** The same run as `generate`, chunk by chunk. Leaving the loop aborts it. */
  stream<const Output extends AnySchema>(
    request: RunRequest<Output> | string,
    provider?: string,
  ): AsyncGenerator<CompletionChunk<Parsed<Output>>> {
    return this.#requests.stream(request, provider);
  }

  embed(request: EmbeddingRequest, provider?: string): Promise<EmbeddingResponse> {
    return this.#requests.embed(request, provider);
  }

  /** Runs one tool without a model, under the active mode and the policy. Rejects only on abort. */
  async callTool(
    name: string,
    args: object = {},
    options: Pick<RunRequest, 'signal' | 'context' | 'session'> = {},
  ): Promise<Pick<ToolResult, 'content' | 'isError' | 'images' | 'error'>> {
    const onEvent = (event: RunEvent): void => this.#announce(event);
    const { signal, context } = options;
    const { engine } = this.#connection;
    const { content, isError, images, error } = await engine.callTool(
      name,
      args,
      { signal, context, onEvent },
      sessionIn(options),
    );
    return withError({ content, isError, ...(images && { images }) }, error);
  }

  /** Ends what the tools of a named session have started, and forgets their state, once its requests have ended. */
  closeSession(name: string): Promise<void> {
    return this.#connection.engine.named.close(name);
  }

  /** Loads a project from an object, a file, a folder or an npm package, in place of any with the same key. */
  async loadToolProject(project: ToolProject | string): Promise<void> {
    await this.plugins.load(project);
  }

  async unloadToolProject(key: string): Promise<void> {
    const plugin = this.plugins.list().find(({ name, state }) => name === key && state === 'active');
    if (plugin && plugin.kind !== 'tools') {
      throw fault('PLUGIN_NOT_FOUND', `"${key}" is not a tool project. To unload any plugin, call plugins.unload.`);
    }
    await this.plugins.unload(key);
  }

  /** The provider of that name, or the active one. */
  getProvider(name: string | undefined = this.#connection.engine.settings.provider): Provider {
    return this.#kernel.use('models').provider(this.#kernel, name);
  }

  setProvider(name: string): void {
    const { engine } = this.#connection;
    engine.settings = { ...engine.settings, provider: this.getProvider(name).name };
  }

  /** Every provider with its models. One that cannot be reached has none, and says why. */
  listProviders(): Promise<ProviderInfo[]> {
    return Promise.all([...this.#kernel.items('providers').values()].map(describeProvider));
  }

  async listModels(): Promise<(ProviderModelInfo & { provider: string })[]> {
    return (await this.listProviders()).flatMap(({ name, models }) =>
      models.map((model) => ({ ...model, provider: name })),
    );
  }

  /** Sets the mode of later requests. Runs in flight keep theirs. */
  setMode(name: string): ModeConfig {
    const { engine } = this.#connection;
    const mode = this.#resolveMode(name);
    if (!mode) throw fault('MODE_NOT_FOUND', 'setMode needs the name of a mode.');
    engine.settings = { ...engine.settings, mode: mode.name };
    return mode;
  }

  getMode(): ModeConfig | null {
    return this.#resolveMode(this.#connection.engine.settings.mode) ?? null;
  }

  getActiveModeName(): string | null {
    return this.getMode()?.name ?? null;
  }

  getModes(): ModeConfig[] {
    return [...this.#kernel.items('modes').keys()].flatMap((name) => this.#resolveMode(name) ?? []);
  }

  /** Moves to the next mode, or to the first when none is active. */
  cycleMode(): ModeConfig {
    const names = [...this.#kernel.items('modes').keys()];
    const active = this.#connection.engine.settings.mode ?? this.getActiveModeName();
    return this.setMode(names[(names.indexOf(active ?? '') + 1) % names.length] ?? '');
  }

  /** Adds a mode at once, in place of any other of that name. */
  registerMode(mode: ModeConfig): void {
    this.#connection.registrations.register('modes', mode);
  }

  getClient(): AIClient {
    return this.#client;
  }

  getWorkflowExecutor(): WorkflowExecutor {
    return this.#workflow;
  }

  /** Aborts the runs in flight and disposes every plugin, after which nothing keeps the process alive. */
  disconnect(): Promise<void> {
    return this.#connection.close();
  }

  #resolveMode(name: string | null | undefined): ModeConfig | undefined {
    return this.#kernel.use('modes').resolve(this.#kernel, name);
  }

  #announce(event: RunEvent): void {
    emitToolEvents(this.#client, event);
    emitWorkflowEvent([this.#workflow, this], event);
    this.emit('event', event);
  }
}

async function describeProvider(provider: Provider): Promise<ProviderInfo> {
  const { name, displayName = name, type = 'custom' } = provider;
  try {
    return { name, displayName, type, models: (await provider.listModels?.()) ?? [] };
  } catch (error) {
    return { name, displayName, type, models: [], error: messageOf(error) };
  }
}
