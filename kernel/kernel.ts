import { setMaxListeners } from 'node:events';
import { fault } from '../kit/errors.js';
import { within } from '../kit/waiting.js';
import type { SDKError } from '../schemas/errors.js';
import type { Kernel, Lease, PluginSpec } from '../schemas/kernel.js';
import type { LogRecord } from '../schemas/log.js';
import type { HookName, PluginChange, ResultOf, Services, SubjectOf } from '../schemas/plugin.js';
import { ChangeTracker } from './change-tracker.js';
import type { ConfigReader, ConfigReaderOptions } from './config-reader.js';
import type { HookDeclaration } from './hooks.js';
import type { Contribution, RunAs } from './instance.js';
import { collectionOf, SnapshotLease, serviceOf } from './lease.js';
import type { LoaderOptions } from './loading/plugin-loader.js';
import { type PluginLists, placeEntries, type Report, refuse } from './plugin-list.js';
import { PluginManager } from './plugin-manager.js';
import { PluginSet } from './plugin-set.js';

export interface KernelOptions extends LoaderOptions, Pick<ConfigReaderOptions, 'beforeEvaluating'> {
  /** The application's name. Its plugins are listed in `NAME.config.*`. */
  readonly name: string;
  /** Where the config file is, and what paths in `plugins` are relative to. */
  readonly cwd?: string;
  /** A list that merges over the config file's. */
  readonly plugins?: readonly PluginSpec[];
  /** For a host with layers of its own: gives all the lists, weakest first, in place of those two. */
  readonly lists?: (reader: ConfigReader, report: Report) => Promise<PluginLists>;
  readonly hooks?: Readonly<Record<string, HookDeclaration>>;
  /** Each collection, with a function that says what is wrong with an item, if anything is. */
  readonly collections?: Readonly<Record<string, (item: unknown) => string | undefined>>;
  /** Brings an item into the form that its collection keeps, before it is checked. It refuses by throwing. */
  readonly adaptItem?: (collection: string, item: { readonly name: string }) => { readonly name: string };
  readonly services?: Partial<Services>;
  readonly runAs?: RunAs;
  /** For a plugin's `setup` and for each `ready` tap. The default is 30 seconds. */
  readonly setupTimeoutMs?: number;
  /** For each clean-up, and for runs to end when the kernel stops. The default is 5 seconds. */
  readonly cleanupTimeoutMs?: number;
  /** Takes the problems of start-up, which then goes on without the faulty plugins instead of failing. */
  readonly onProblem?: (problem: SDKError) => void;
}

const KERNEL_HOOKS: Record<string, HookDeclaration> = {
  ready: { kind: 'series' },
  shutdown: { kind: 'series' },
  configRead: { kind: 'series' },
  pluginChanged: { kind: 'notify' },
  log: { kind: 'notify' },
};

/**
 * Reads the config, sets up its plugins in dependency order, and calls `ready`.
 * @example
 * const kernel = await createKernel({ name: 'shop', hooks: { price: { kind: 'waterfall' } } });
 * const order = await kernel.call('price', { total: 100 });
 * await kernel.stop();
 */
export async function createKernel(options: KernelOptions): Promise<Kernel> {
  const kernel = new PluginKernel(options);
  await kernel.start();
  return kernel;
}

class PluginKernel implements Kernel {
  readonly plugins: PluginManager;
  readonly #set: PluginSet;
  readonly #tracker = new ChangeTracker();
  readonly #lifetime = new AbortController();
  readonly #cleanupTimeoutMs: number;
  /** Records from before there was a snapshot whose taps could take them. */
  #earlyLogs?: LogRecord[] = [];
  #itemsRevision = 0;
  #onDisposed?: () => void;
  #stopping?: Promise<void>;

  constructor(private readonly options: KernelOptions) {
    const { cwd = process.cwd(), setupTimeoutMs = 30_000, cleanupTimeoutMs = 5000 } = options;
    setMaxListeners(0, this.signal);
    this.#cleanupTimeoutMs = cleanupTimeoutMs;
    this.#set = new PluginSet({
      hooks: { ...options.hooks, ...KERNEL_HOOKS },
      collections: Object.keys(options.collections ?? {}),
      services: { ...options.services, kernel: this },
      setupTimeoutMs,
      cleanupTimeoutMs,
      runAs: options.runAs,
      call: (hook, subject) => this.call(hook, subject),
      log: (record) => this.#log(record),
      admit: (contribution) => this.#admit(contribution),
      itemsRevision: () => this.#itemsRevision,
      itemsChanged: () => this.#itemsRevision++,
      disposed: (instance) => this.#set.alive.delete(instance) && this.#onDisposed?.(),
    });
    this.plugins = new PluginManager(this.#set, {
      ...options,
      cwd,
      lists: options.lists ?? ((reader, report) => fileAndOptions(reader, report, cwd, options.plugins)),
      beforeReading: (file) => this.call('configRead', file),
      announce: (change) => this.#announce(change),
    });
  }

  get signal(): AbortSignal {
    return this.#lifetime.signal;
  }

  async start(): Promise<void> {
    try {
      await this.plugins.start(this.options.onProblem ?? refuse);
    } catch (error) {
      await this.stop();
      throw error;
    } finally {
      const records = this.#earlyLogs ?? [];
      this.#earlyLogs = undefined;
      for (const record of records) this.#log(record);
    }
  }

  call<Name extends HookName>(hook: Name, subject: SubjectOf<Name>): ResultOf<Name> {
    const { current } = this.#set;
    if (current.declaration(hook).kind === 'notify') return current.hook(hook)(subject, this) as ResultOf<Name>;
    const lease = this.lease();
    return (lease.call(hook, subject) as Promise<unknown>).finally(() => lease.release()) as ResultOf<Name>;
  }

  readonly use: Kernel['use'] = (service) => serviceOf(this.#running().container(), service);
  readonly items: Kernel['items'] = (collection) => collectionOf(this.#set.current.items(), collection);
  readonly reconfigure: Kernel['reconfigure'] = (keep) => this.plugins.reconfigure(keep);
  readonly reloadTogether: Kernel['reloadTogether'] = async (names) => void (await this.plugins.reloadTogether(names));
  readonly sources: Kernel['sources'] = () => this.plugins.sources();
  readonly failures: Kernel['failures'] = () => this.plugins.failures();

  lease(services: Partial<Services> = {}): Lease {
    return new SnapshotLease(this.#running(), services, { tracker: this.#tracker, newest: () => this.#set.current });
  }

  stop(): Promise<void> {
    this.#stopping ??= this.#stop();
    return this.#stopping;
  }

  async #stop(): Promise<void> {
    const { alive } = this.#set;
    this.#lifetime.abort(fault('RUNTIME_STOPPED', 'The runtime has been stopped.'));
    this.#set.close();
    while (alive.size > 0) {
      const next = new Promise<void>((resolve) => {
        this.#onDisposed = resolve;
      });
      // Nothing is disposed in this time only if a lease is never released or a set-up is stuck.
      await within(this.#cleanupTimeoutMs, next).catch(async () => {
        if ([...alive].some(({ state }) => state === 'disposed')) return;
        for (const instance of [...alive].reverse()) await instance.dispose();
      });
    }
  }

  #running(): PluginSet['current'] {
    this.signal.throwIfAborted();
    return this.#set.current;
  }

  #admit(given: Contribution): Contribution {
    const { owner, collection } = given;
    const item = this.options.adaptItem?.(collection, given.item) ?? given.item;
    const contribution = { ...given, item };
    const flaw =
      typeof item?.name === 'string' ? this.options.collections?.[collection]?.(item) : '"name" is required.';
    if (flaw) {
      const problem = `adds ${item?.name ? `"${item.name}"` : 'an item'} to ${collection}, but it is not valid. ${flaw}`;
      throw owner.candidate.fault('ITEM_INVALID', problem, { about: item?.name });
    }
    // The items of a draft are checked together, before it goes live.
    const { current } = this.#set;
    const problem = current.byName.get(owner.name) === owner && current.problemWithAdding(contribution);
    if (problem) throw problem;
    return contribution;
  }

  #announce(change: PluginChange): void {
    if (change.type !== 'failed') this.#tracker.changed();
    this.call('pluginChanged', change);
  }

  #log(record: LogRecord): void {
    if (this.#earlyLogs) this.#earlyLogs.push(record);
    else if (record.level === 'error' && this.#set.current.tapsOf('log').length === 0)
      process.emitWarning(record.message);
    else this.call('log', record);
  }
}

async function fileAndOptions(
  reader: ConfigReader,
  report: Report,
  cwd: string,
  plugins: readonly PluginSpec[] = [],
): Promise<PluginLists> {
  const file = await reader.search(cwd);
  return [
    file ? await placeEntries(file.config.plugins ?? [], file.dir, `${file.label}, plugins`, report) : [],
    await placeEntries(plugins, cwd, 'the options, plugins', report),
  ];
}
