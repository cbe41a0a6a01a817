import { homedir } from 'node:os';
import { isAbsolute, relative, sep } from 'node:path';
import type { RunOutcome, ToolDefinition } from 'toolpack-runtime/plugin';
import { fault, messageOf, untilAborted } from 'toolpack-runtime/plugin';
import type { Engine } from '../../sdk/engine/engine.js';
import type { SetupCommand } from './input.js';
import type { Layout } from './layout.js';
import type { Choices, Sources } from './plugin.js';
import { settingsOf } from './settings.js';

const LOOKUP_MS = 3000;

export function shortPath(path: string): string {
  return `${path}${sep}`.startsWith(homedir() + sep) ? `~${path.slice(homedir().length)}` : path;
}

/** The commands that show and change how the chat is set up. Each gives the rows to show. */
export class SetupCommands {
  constructor(
    private readonly engine: Engine,
    private readonly choices: Choices,
    private readonly sources: Sources,
    private readonly layout: Layout,
  ) {}

  async run(name: SetupCommand, words: readonly string[]): Promise<string[]> {
    switch (name) {
      case 'mode':
        return this.#mode(words[0]);
      case 'model':
        return words.length > 0 ? this.#takeModel(words) : this.#models();
      case 'tools':
        return this.#tools(words[0]?.toLowerCase());
      case 'plugins':
        return this.#plugins();
      case 'reload':
        return this.#reload(words[0]);
      case 'config':
        return this.#config();
    }
  }

  /** The model and the mode of the next turn, as far as the config and the choices decide them. */
  async describeChoices(): Promise<{ label: string; contextWindow?: number }> {
    const { kernel } = this.engine;
    const { choices } = this;
    const provider = kernel.use('models').provider(kernel, choices.provider);
    const isDefault = provider === kernel.use('models').defaultProvider(kernel);
    const configured = isDefault ? this.sources.layers.findLast(({ config }) => config.model)?.config.model : undefined;
    const signal = AbortSignal.timeout(LOOKUP_MS);
    const model =
      choices.model ?? configured ?? (await untilAborted(provider.defaultModel?.(signal), signal).catch(() => {}));
    const mode = kernel.use('modes').resolve(kernel, choices.mode);
    const window = model ? provider.contextWindow?.(model, signal) : undefined;
    return {
      label: [model || provider.name, ...(mode ? [`${mode.name} mode`] : [])].join(' · '),
      contextWindow: await untilAborted(window, signal).catch(() => undefined),
    };
  }

  #mode(wanted: string | undefined): string[] {
    const { kernel } = this.engine;
    const modes = kernel.items('modes');
    if (wanted) {
      const name = modes.has(wanted) ? wanted : wanted.toLowerCase();
      this.choices.mode =
        kernel.use('modes').resolve(kernel, name === 'none' && !modes.has(name) ? null : name)?.name ?? null;
      return this.layout.paragraph(`The mode is now ${name}.`, 'dim');
    }
    const current = kernel.use('modes').resolve(kernel, this.choices.mode)?.name ?? 'none';
    const all = [...modes.values(), { name: 'none', description: 'Every tool, without a plan' }];
    return this.layout.section(
      'Modes',
      all.map(({ name, description = '' }) => [name === current ? `${name} (current)` : name, description]),
    );
  }

  async #takeModel(words: readonly string[]): Promise<string[]> {
    const { kernel } = this.engine;
    const namesProvider = words.length > 1 || kernel.items('providers').has(words[0] ?? '');
    const [provider, model] = namesProvider ? words : [this.choices.provider, words[0]];
    kernel.use('models').provider(kernel, provider).assertUsable?.();
    Object.assign(this.choices, { provider, model });
    return this.layout.paragraph(`The model is now ${(await this.describeChoices()).label}.`, 'dim');
  }

  async #models(): Promise<string[]> {
    const providers = [...this.engine.kernel.items('providers').values()];
    const lists = providers.map(async (provider): Promise<[string, string]> => {
      const listed = await untilAborted(provider.listModels?.() ?? [], AbortSignal.timeout(LOOKUP_MS)).then(
        (models) => models.map(({ id }) => id).join(', ') || 'It lists no models',
        (error) => `Its models cannot be listed: ${messageOf(error)}`,
      );
      return [provider.name, listed];
    });
    return this.layout.section(`Using ${(await this.describeChoices()).label}`, await Promise.all(lists));
  }

  async #tools(word: string | undefined): Promise<string[]> {
    let tools: readonly ToolDefinition[] = [];
    // A run without a model, so that the list has met the same mode and hooks as a turn's.
    await this.engine.run({
      entries: [],
      async perform(run): Promise<RunOutcome> {
        tools = run.tools.filter(({ name }) => name.toLowerCase().includes(word ?? ''));
        return { text: '', finishReason: 'stop' };
      },
    });
    const title = `${tools.length} ${tools.length === 1 ? 'tool' : 'tools'}`;
    if (word)
      return this.layout.section(
        title,
        tools.map(({ name, description }) => [name, description]),
      );
    const groups = new Map<string, string[]>();
    for (const { name, category = 'other' } of tools) groups.set(category, [...(groups.get(category) ?? []), name]);
    return this.layout.section(
      title,
      [...groups].map(([category, names]) => [category, names.join(', ')]),
    );
  }

  #plugins(): string[] {
    const plugins = this.engine.kernel.plugins.list().filter(({ state }) => state === 'active');
    const isOwn = ({ source }: { source: string }): boolean => source === 'built-in' || source === 'object';
    const added = plugins
      .filter((plugin) => !isOwn(plugin))
      .map(
        ({ name, version, source }) =>
          [`${name} ${version}`, isAbsolute(source) ? relative('.', source) : source] as const,
      );
    const builtIn = plugins.filter(isOwn).map(({ name }) => name);
    return this.layout.section(`${plugins.length} plugins`, [...added, ['built in', builtIn.join(', ')]]);
  }

  /** Each plugin that changes announces itself. */
  async #reload(name: string | undefined): Promise<string[]> {
    const { kernel } = this.engine;
    // A turn that is under way could no longer be interrupted or answered through the new store.
    if (name === 'sessions')
      throw fault('USAGE', '"sessions" holds this conversation. Start the chat again to reload it.');
    if (name) return kernel.plugins.reload(name).then(() => []);
    await kernel.reconfigure();
    const local = kernel.plugins.list().filter(({ state, files }) => state === 'active' && files.length > 0);
    if (local.length === 0) return this.layout.paragraph('The config was read again.', 'dim');
    await kernel.reloadTogether(local.map((plugin) => plugin.name));
    return [];
  }

  #config(): string[] {
    const { kernel } = this.engine;
    const [secrets, { env }, layers] = [kernel.use('secrets'), kernel.use('host'), this.sources.layers];
    const settings = settingsOf(layers, secrets);
    const harmlessEnv = secrets.scrub(env);
    const keys = Object.keys(env).filter((name) => env[name] && !Object.hasOwn(harmlessEnv, name));
    const sections = layers.toReversed().flatMap((layer) => {
      const own = settings.filter((setting) => setting.layer === layer).map(({ path, value }) => `${path} = ${value}`);
      if (layer.label === 'the environment') own.push(...keys.map((name) => `${name} = ***`));
      const file = 'file' in layer ? shortPath(String(layer.file)) : undefined;
      if (!file && own.length === 0) return [];
      const rows = own.flatMap((line) => this.layout.verbatim(line, undefined, '  '));
      const title = file ?? layer.label.replace(/^t/, 'T');
      return [
        '',
        ...this.layout.verbatim(title, 'cyan'),
        ...(own.length > 0 ? rows : this.layout.paragraph('Nothing in force', 'dim', '  ')),
      ];
    });
    const doubt = this.layout.paragraph('A reload has failed, so the latest edits may not be in force.', 'yellow');
    return [
      ...this.layout.paragraph('Settings, strongest source first', 'bold'),
      ...(this.sources.hasFailed ? doubt : []),
      ...sections,
    ];
  }
}
