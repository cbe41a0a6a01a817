import { randomUUID } from 'node:crypto';
import { resolve } from 'node:path';
import type {
  Awaitable,
  Host,
  Kernel,
  Run,
  RunOptions,
  RunOutcome,
  RunResult,
  RunSettings,
  Session,
  ToolResult,
} from 'toolpack-runtime/plugin';
import type { ConfigReader } from '../../kernel/config-reader.js';
import { createKernel, type KernelOptions } from '../../kernel/kernel.js';
import { placeEntries } from '../../kernel/plugin-list.js';
import { catalogue } from '../built-ins/index.js';
import type { ToolpackInitConfig } from './config.js';
import { adaptItem, STANDARD_HOOKS, standardCollections } from './declarations.js';
import { hosted } from './hosted.js';
import { checkLayers, compileLayers, environmentLayer, type Layer, readProjectFile } from './layers.js';
import { NamedSessions } from './named-sessions.js';
import { toPlugin } from './shorthands.js';
import { fillIn } from './variables.js';

/** What a front door adds to the init options. */
export interface EngineSetup extends Pick<KernelOptions, 'beforeEvaluating' | 'onProblem' | 'runAs'> {
  /** The layers below the environment, weakest first, in place of the project's config file alone. */
  readonly readLayers?: (reader: ConfigReader) => Promise<Layer[]>;
  /** The front door's own plugins, or entries of a plugin list. They come after all others. */
  readonly plugins?: readonly object[];
  /** What errors call the init options. */
  readonly label?: string;
  /** The last step of starting. If it fails, the engine is closed. */
  readonly finish?: (engine: Engine) => Awaitable<void>;
}

/** The kernel with the agent plugins on it, and its sessions. Every front door drives one of these. */
export class Engine {
  /** Settings that every run starts from, such as the active mode. */
  settings: RunSettings = {};
  readonly session: Session;
  readonly named = new NamedSessions((id) => this.kernel.use('runs').openSession({ id }));

  private constructor(readonly kernel: Kernel) {
    this.session = kernel.use('runs').openSession();
  }

  static async start(options: ToolpackInitConfig, setup: EngineSetup = {}): Promise<Engine> {
    const { cwd: folder = '.', env = process.env, configPath, ...config } = options;
    const cwd = resolve(folder);
    const host: Host = { cwd, env };
    const { label = 'the init options', plugins = [], onProblem } = setup;

    const lists: KernelOptions['lists'] = async (reader, report) => {
      const files = await (setup.readLayers?.(reader) ?? readProjectFile(reader, cwd, configPath));
      const layers = [...[files ?? []].flat(), environmentLayer(host), { label, dir: cwd, config }];
      const own = (await placeEntries(plugins, cwd, '', report)).map((entry) => ({ ...entry, origin: 'default' }));
      return [...(await compileLayers(await checkLayers(layers, report), cwd, report)), own];
    };
    const kernel = await createKernel({
      name: 'toolpack',
      cwd,
      lists,
      catalogue,
      hosted,
      adapt: toPlugin,
      isolate: async (pack) => (await import('../isolation/index.js')).isolate(pack, host),
      adaptItem,
      fillIn: (text, plugin, origin) => fillIn(text, plugin, origin, env),
      hooks: STANDARD_HOOKS,
      collections: await standardCollections(),
      services: { host },
      beforeEvaluating: setup.beforeEvaluating,
      runAs: setup.runAs,
      onProblem,
    });
    let engine: Engine | undefined;
    try {
      engine = new Engine(kernel);
      await setup.finish?.(engine);
      return engine;
    } catch (error) {
      await (engine ? engine.close() : kernel.stop());
      throw error;
    }
  }

  /** Throws if the default mode or the default provider cannot work. */
  assertUsable(): void {
    const { kernel } = this;
    kernel.use('modes').resolve(kernel);
    kernel.use('models').defaultProvider(kernel)?.assertUsable?.();
  }

  async run(options: RunOptions, session: Session | string = this.session): Promise<RunResult> {
    if (typeof session === 'string') return this.named.use(session, (named) => this.run(options, named));
    const given = Object.entries(options.settings ?? {}).filter(([, value]) => value !== undefined);
    const settings = { ...this.settings, ...Object.fromEntries(given) };
    return this.kernel.use('runs').start(session, { ...options, settings });
  }

  /** A run without a model, so that the call meets the same mode, policy and hooks as a model's would. */
  async callTool(
    name: string,
    args: object,
    options: Pick<RunOptions, 'signal' | 'onEvent' | 'settings' | 'context'> = {},
    session: Session | string = this.session,
  ): Promise<ToolResult> {
    let result: ToolResult | undefined;
    const perform = async (run: Run): Promise<RunOutcome> => {
      const call = { id: `call_${randomUUID()}`, name, arguments: args as ToolResult['arguments'] };
      result = await run.use('executor').execute(run, call);
      return { text: result.content, finishReason: 'stop' };
    };
    await this.run({ ...options, entries: [], perform }, session);
    return result as ToolResult;
  }

  /** Aborts the runs in flight, disposes every plugin and ends what the sessions' tools have started. */
  async close(): Promise<void> {
    await this.kernel.stop();
    await Promise.all([this.session.close(), this.named.closeAll()]);
  }
}
