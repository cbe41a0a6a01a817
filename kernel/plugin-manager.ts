import { isDeepStrictEqual } from 'node:util';
import { fault, messageOf } from '../kit/errors.js';
import { didYouMean } from '../kit/suggest.js';
import { SDKError } from '../schemas/errors.js';
import type { Kernel, KernelSources, PluginControl, PluginInfo, PluginSpec } from '../schemas/kernel.js';
import type { PluginChange } from '../schemas/plugin.js';
import { Candidate, configOf } from './candidate.js';
import { ConfigReader, type ConfigReaderOptions } from './config-reader.js';
import type { Instance } from './instance.js';
import { type LoaderOptions, PluginLoader, type PluginReference } from './loading/plugin-loader.js';
import type { PluginLists, Report } from './plugin-list.js';
import { canReplace, globFoldersOf, matchGlobs, nameTaken, placeEntries, readLists, refuse } from './plugin-list.js';
import type { Change, PluginSet } from './plugin-set.js';
import { readText } from './read-text.js';

export interface ManagerOptions extends LoaderOptions, ConfigReaderOptions {
  readonly lists: (reader: ConfigReader, report: Report) => Promise<PluginLists>;
  readonly announce: (change: PluginChange) => void;
}

type Plugins = Map<string, Candidate | undefined>;

/** Turns what people ask for, in config or by call, into changes of the plugin set. */
export class PluginManager implements PluginControl {
  readonly #loader: PluginLoader;
  /** What the config asked for when it was last applied. Calls may have changed the live set since. */
  #listed = new Map<string, Candidate>();
  /** By the version that stayed live, so a failure ends when that goes, and not when it is merely restarted. */
  readonly #reloadErrors = new WeakMap<Candidate, SDKError>();
  #configError?: SDKError;
  #read: Omit<KernelSources, 'plugins' | 'read'> = {
    config: new Map(),
    matched: [],
    globFolders: [],
    match: async () => [],
  };

  constructor(
    private readonly set: PluginSet,
    private readonly options: ManagerOptions,
  ) {
    this.#loader = new PluginLoader(options);
  }

  async start(report: Report): Promise<void> {
    for (const candidate of await readLists(await this.#readConfig(report), this.#loader, report)) {
      await candidate.check().then(() => this.#listed.set(candidate.name, candidate), report);
    }
    await this.set.start({ ticket: this.set.nextTicket(), plugins: this.#listed }, report);
  }

  list(): PluginInfo[] {
    const { instances, byName } = this.set.current;
    const retiring = [...this.set.alive].filter(
      (other) => other.wasLive && other.state !== 'disposed' && byName.get(other.name) !== other,
    );
    return [...instances.map((live) => live.describe('active')), ...retiring.map((old) => old.describe('retiring'))];
  }

  load(spec: PluginSpec): Promise<PluginInfo[]> {
    return this.#change(undefined, async (plugins) => {
      const entries = await placeEntries([spec], this.options.cwd, 'plugins.load', refuse);
      const list = entries.map((entry) => ({ ...entry, origin: 'plugins.load' }));
      // What is isolated stays so, unless the call says otherwise.
      const isolated = this.set.current.instances.flatMap(({ candidate: { listing, module } }) => {
        const { dir, origin, isolate } = listing;
        return isolate ? [listing.use, module.source].map((use) => ({ use, dir, origin, isolate })) : [];
      });
      for (const read of await readLists([isolated, list], this.#loader, refuse)) {
        const live = this.set.current.byName.get(read.name)?.candidate;
        if (live && !succeeds(read, live)) throw nameTaken(read, live);
        const given = read.listing.settings;
        const kept = live?.listing.settings.filter(({ isSection }) => isSection || given.length === 0) ?? [];
        const settings = [...kept, ...given];
        plugins.set(read.name, await new Candidate({ ...read.listing, settings }, read.module).check());
      }
    });
  }

  async reload(name: string): Promise<PluginInfo> {
    const live = this.set.current.byName.get(name)?.candidate;
    const [reloaded] = await this.reloadTogether([name]).catch((error: SDKError) => {
      if (live) this.#reloadErrors.set(live, error);
      throw error;
    });
    // There is nothing to describe only if a later call has unloaded it meanwhile.
    return reloaded ?? this.#live(name).describe('active');
  }

  reloadTogether(names: readonly string[]): Promise<PluginInfo[]> {
    return this.#change(names.length === 1 ? names[0] : undefined, async (plugins) => {
      for (const name of names) {
        const next = await this.#reread(this.#live(name).candidate);
        const other = next.name === name ? undefined : this.set.current.byName.get(next.name);
        if (other) throw nameTaken(next, other.candidate);
        // An edit may have renamed the plugin, and then the old name goes.
        plugins.set(name, undefined).set(next.name, await next.check());
      }
    });
  }

  async unload(name: string): Promise<void> {
    const source = this.set.current.byName.get(name)?.candidate.module.source ?? '';
    await this.#change(name, async (plugins) => void plugins.set(this.#live(name).name, undefined));
    // Otherwise its text would be kept, and its files watched, for good.
    const isInUse = this.set.current.instances.some(({ candidate }) => candidate.module.source === source);
    if (!isInUse) this.#loader.files.delete(source);
  }

  /** Applies how the config differs from last time, so that what was loaded or unloaded by call stays so. */
  async reconfigure(keep?: (plugin: PluginInfo) => boolean): Promise<void> {
    const listed = new Map<string, Candidate>();
    await this.#change(undefined, async (plugins) => {
      const loaded = [...this.#listed.values(), ...this.set.current.instances.map(({ candidate }) => candidate)];
      const known = new Map(loaded.map((candidate) => [candidate.listing.use, candidate]));
      const before = new Map([...this.#listed.values()].map((old) => [identityOf(old), old]));
      const load: PluginLoader['load'] = async (reference) => {
        const same = known.get(reference.use);
        return same && isIsolatedAlike(same.listing, reference) ? same.module : this.#loader.load(reference);
      };
      const knows: PluginLoader['knows'] = (name, dir) => this.#loader.knows(name, dir);

      for (const next of await readLists(await this.#readConfig(refuse), { load, knows }, refuse)) {
        const old = before.get(identityOf(next));
        listed.set(next.name, next);
        const isSame = old?.listing.use === next.listing.use && isIsolatedAlike(old.listing, next.listing);
        if (isSame && isDeepStrictEqual(configOf(old.listing), configOf(next.listing))) continue;
        // New settings may have been saved together with the code that understands them.
        const current = next.module.local && known.has(next.listing.use) ? await this.#reread(next) : next;
        plugins.set(current.name, await current.check());
      }
      const isDropped = (live: Instance): boolean => before.has(identityOf(live.candidate)) && !listed.has(live.name);
      for (const live of this.set.current.instances.filter(isDropped)) {
        if (keep?.(live.describe('active'))) listed.set(live.name, live.candidate);
        else plugins.set(live.name, undefined);
      }
      return [...listed.keys()];
    }).catch((error: SDKError) => {
      this.#configError = error;
      throw error;
    });
    this.#configError = undefined;
    this.#listed = listed;
  }

  failures(): ReturnType<Kernel['failures']> {
    const ofPlugins = this.set.current.instances.flatMap(({ name, candidate }) => {
      const error = this.#reloadErrors.get(candidate);
      return error ? { name, error } : [];
    });
    return this.#configError ? [{ error: this.#configError }, ...ofPlugins] : ofPlugins;
  }

  sources(): KernelSources {
    return { ...this.#read, plugins: this.#loader.files, read: readText };
  }

  async #readConfig(report: Report): Promise<PluginLists> {
    const reader = new ConfigReader(this.options);
    const lists = await this.options.lists(reader, report).finally(() => {
      this.#read = { ...this.#read, config: reader.files };
    });
    this.#read = {
      config: reader.files,
      matched: await matchGlobs(lists),
      globFolders: globFoldersOf(lists),
      match: () => matchGlobs(lists),
    };
    return lists;
  }

  async #reread({ listing }: Candidate): Promise<Candidate> {
    return new Candidate(listing, await this.#loader.load(listing));
  }

  /** `prepare` fills in what is to change, and may return a new order. Resolves to the plugins that it put in. */
  async #change(
    name: string | undefined,
    prepare: (plugins: Plugins) => Promise<Change['order'] | void>,
  ): Promise<PluginInfo[]> {
    const ticket = this.set.nextTicket();
    const plugins: Plugins = new Map();
    try {
      const order = (await prepare(plugins)) ?? undefined;
      const { changes, instances } = await this.set.apply({ ticket, plugins, order }, refuse);
      for (const change of changes) this.options.announce(change);
      return instances.filter((instance) => plugins.get(instance.name)).map((instance) => instance.describe('active'));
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
}

const isIsolatedAlike = (a: PluginReference, b: PluginReference): boolean =>
  isDeepStrictEqual(a.isolate || false, b.isolate || false);

/** A file stays the same list item even when an edit renames the plugin in it. */
const identityOf = ({ listing, module, name }: Candidate): string =>
  module.local ? `${module.source}#${listing.name}` : name;

/** Whether `next` is a new version of `live`. Two files that merely share a plugin name are not. */
function succeeds(next: Candidate, live: Candidate): boolean {
  const twoFiles = next.module.local && live.module.local && next.module.source !== live.module.source;
  return canReplace(next, live) && (!twoFiles || next.manifest?.kind !== undefined);
}
