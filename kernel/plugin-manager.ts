import { isDeepStrictEqual } from 'node:util';
import { fault, messageOf, SDKError } from '../schemas/errors.js';
import type { KernelSources, PluginChange, PluginControl, PluginInfo, PluginSpec } from '../schemas/kernel.js';
import { didYouMean } from '../schemas/support/suggest.js';
import { Candidate } from './candidate.js';
import { ConfigReader, type ConfigReaderOptions } from './config-reader.js';
import type { Instance } from './instance.js';
import { type LoaderOptions, PluginLoader } from './loading/plugin-loader.js';
import {
  canReplace,
  isGlob,
  ListResolver,
  nameTaken,
  type PluginLists,
  placeEntries,
  type Report,
} from './plugin-list.js';
import type { Change, PluginSet } from './plugin-set.js';

export interface ManagerOptions extends LoaderOptions, ConfigReaderOptions {
  readonly lists: (reader: ConfigReader) => Promise<PluginLists>;
  readonly announce: (change: PluginChange) => void;
}

export const refuse: Report = (problem) => {
  throw problem;
};

/** Turns what people ask for, in config or by call, into changes of the plugin set. */
export class PluginManager implements PluginControl {
  readonly #loader: PluginLoader;
  readonly #resolver: ListResolver;
  /** What the config asked for when it was last applied. Calls may have changed the live set since. */
  #listed = new Map<string, Candidate>();
  #config: Omit<KernelSources, 'pluginFiles'> = { configFiles: [], globs: [] };

  constructor(
    private readonly set: PluginSet,
    private readonly options: ManagerOptions,
  ) {
    this.#loader = new PluginLoader(options);
    this.#resolver = new ListResolver(this.#loader);
  }

  async start(report: Report): Promise<void> {
    this.#listed = await this.#readConfig(report);
    await this.set.start({ ticket: this.set.nextTicket(), plugins: this.#listed }, report);
  }

  list(): PluginInfo[] {
    const { instances, byName } = this.set.current;
    const retiring = [...this.set.alive].filter((other) => other.state === 'ready' && byName.get(other.name) !== other);
    return [...instances.map((live) => live.describe('active')), ...retiring.map((old) => old.describe('retiring'))];
  }

  async load(spec: PluginSpec): Promise<PluginInfo[]> {
    const { plugins } = await this.#change(undefined, async () => {
      const entries = await placeEntries([spec], this.options.cwd, () => 'plugins.load');
      const plugins = new Map<string, Candidate>();
      for (const { slot, module } of await this.#resolver.read([entries], refuse)) {
        let next = new Candidate(slot, module);
        const live = this.set.current.byName.get(next.name)?.candidate;
        if (live && !succeeds(next, live)) throw nameTaken(next, live);
        if (live) next = new Candidate({ ...slot, settings: [...live.listing.settings, ...slot.settings] }, module);
        plugins.set(next.name, await this.#resolver.check(next));
      }
      return { plugins };
    });
    return this.#describe(plugins.keys());
  }

  async reload(name: string): Promise<PluginInfo> {
    const { plugins } = await this.#change(name, async () => {
      const { listing } = this.#live(name).candidate;
      const next = new Candidate(listing, await this.#loader.load(listing.use, listing.dir, listing.origin));
      const other = next.name === name ? undefined : this.set.current.byName.get(next.name);
      if (other) throw nameTaken(next, other.candidate);
      await this.#resolver.check(next);
      // An edit may have renamed the plugin, and then the old name goes.
      return { plugins: new Map<string, Candidate | undefined>([[name, undefined]]).set(next.name, next) };
    });
    return this.#describe(plugins.keys()).at(-1) ?? this.#live(name).describe('active');
  }

  async unload(name: string): Promise<void> {
    await this.#change(name, async () => ({ plugins: new Map([[this.#live(name).name, undefined]]) }));
  }

  /** Applies how the config differs from last time, so that what was loaded or unloaded by call stays so. */
  async reconfigure(keep?: (plugin: PluginInfo) => boolean): Promise<void> {
    let listed = this.#listed;
    await this.#change(undefined, async () => {
      const before = this.#listed;
      listed = await this.#readConfig(refuse);
      const plugins = new Map<string, Candidate | undefined>();
      for (const [name, old] of before) {
        const live = this.set.current.byName.get(name);
        if (listed.has(name) || !live) continue;
        if (keep?.(live.describe('active'))) listed.set(name, old);
        else plugins.set(name, undefined);
      }
      for (const [name, next] of listed) {
        const old = before.get(name);
        if (old?.listing.use !== next.listing.use || !isDeepStrictEqual(settingsOf(old), settingsOf(next)))
          plugins.set(name, next);
      }
      return { plugins, order: [...listed.keys()] };
    });
    this.#listed = listed;
  }

  sources(): KernelSources {
    return { ...this.#config, pluginFiles: this.#loader.files };
  }

  async #readConfig(report: Report): Promise<Map<string, Candidate>> {
    const reader = new ConfigReader(this.options);
    const lists = await this.options.lists(reader).finally(() => {
      this.#config = { ...this.#config, configFiles: [...reader.files] };
    });
    const globs = lists.flat().flatMap(({ use, dir }) => (isGlob(use) ? [{ dir, pattern: use }] : []));
    this.#config = { ...this.#config, globs };

    const loaded = [...this.#listed.values(), ...this.set.current.instances.map(({ candidate }) => candidate)];
    const known = new Map(loaded.map(({ listing, module }) => [listing.use, module]));
    return new Map(
      (await this.#resolver.resolve(lists, report, known)).map((candidate) => [candidate.name, candidate]),
    );
  }

  async #change(name: string | undefined, prepare: () => Promise<Omit<Change, 'ticket'>>): Promise<Change> {
    const ticket = this.set.nextTicket();
    try {
      const change = { ticket, ...(await prepare()) };
      for (const event of await this.set.apply(change, refuse)) this.options.announce(event);
      return change;
    } catch (cause) {
      const error = cause instanceof SDKError ? cause : fault('PLUGIN_LOAD_FAILED', messageOf(cause), cause);
      this.options.announce({ type: 'failed', name, error });
      throw error;
    }
  }

  #live(name: string): Instance {
    const { byName } = this.set.current;
    const instance = byName.get(name);
    if (instance) return instance;
    throw fault('PLUGIN_NOT_FOUND', `No plugin called "${name}" is loaded.${didYouMean(name, byName.keys())}`);
  }

  #describe(names: Iterable<string>): PluginInfo[] {
    return [...names].flatMap((name) => this.set.current.byName.get(name)?.describe('active') ?? []);
  }
}

const settingsOf = ({ listing }: Candidate): object[] => listing.settings.map(({ config }) => config);

/** Whether `next` is a new version of `live`. Two files that merely share a plugin name are not. */
function succeeds(next: Candidate, live: Candidate): boolean {
  const twoFiles = next.module.local && live.module.local && next.module.source !== live.module.source;
  return canReplace(next, live) && (!twoFiles || next.manifest?.kind !== undefined);
}
