import { setMaxListeners } from 'node:events';
import { messageOf } from '../kit/errors.js';
import { didYouMean } from '../kit/suggest.js';
import { copy } from '../kit/values.js';
import { within } from '../kit/waiting.js';
import { SDKError } from '../schemas/errors.js';
import type { PluginInfo } from '../schemas/kernel.js';
import type { Logger, LogRecord } from '../schemas/log.js';
import type { Plugin, PluginContext, Scope } from '../schemas/plugin.js';
import type { Candidate } from './candidate.js';
import type { HookFunction, Tap } from './hooks.js';
import { createLogger } from './logger.js';

/** Goes around the set-up and the taps of each plugin that is not built in, so that a host can tell whose work is whose. */
export type RunAs = <Value>(plugin: string, work: () => Value) => Value;

/** What an instance needs of its kernel. */
export interface InstanceHost {
  readonly services: Readonly<Record<string, unknown>>;
  readonly setupTimeoutMs: number;
  readonly cleanupTimeoutMs: number;
  readonly call: Scope['call'];
  readonly runAs?: RunAs;
  log(record: LogRecord): void;
  /** Returns what is to be kept, or throws if the item may not be added. */
  admit(contribution: Contribution): Contribution;
  itemsChanged(): void;
  disposed(instance: Instance): void;
}

export interface Contribution {
  readonly owner: Instance;
  readonly collection: string;
  readonly item: { readonly name: string };
  readonly replace: boolean;
}

export type Service = { readonly value: unknown } | { readonly build: (use: Scope['use']) => unknown };

/** One set-up of a plugin, and all that it registered. It is disposed when the last hold on it is released. */
export class Instance {
  readonly name: string;
  readonly log: Logger;
  readonly taps: Tap[] = [];
  readonly contributions = new Set<Contribution>();
  readonly services = new Map<string, Service>();
  state: 'setting-up' | 'set-up' | 'ready' | 'disposed' = 'setting-up';
  /** False while it is only part of a draft. */
  wasLive = false;
  readonly #cleanups: (() => unknown)[] = [];
  readonly #lifetime = new AbortController();
  #holds = 1;

  /** The creator has the first hold. An instance holds its dependencies, so they are always disposed after it. */
  constructor(
    readonly candidate: Candidate,
    readonly dependencies: readonly Instance[],
    private readonly host: InstanceHost,
  ) {
    this.name = candidate.name;
    this.log = createLogger((level, message) => host.log({ level, plugin: this.name, message }));
    setMaxListeners(0, this.#lifetime.signal);
    for (const dependency of dependencies) dependency.hold();
  }

  async setUp(): Promise<void> {
    const { module, config } = this.candidate;
    try {
      await this.#inTime(
        'set-up',
        this.#owned(() => (module.plugin as Plugin<object>).setup(this.#context(), copy(config))),
      );
      this.state = 'set-up';
    } catch (cause) {
      if (cause instanceof SDKError && /^(PLUGIN|SERVICE|ITEM)_/.test(cause.code)) throw cause;
      throw this.candidate.fault('PLUGIN_SETUP_FAILED', `failed to set up: ${messageOf(cause)}`, { cause });
    }
  }

  hold(): void {
    this.#holds++;
  }

  /** Returns the disposal, if this was the last hold. */
  release(): Promise<void> | undefined {
    return --this.#holds > 0 ? undefined : this.dispose().then(() => releaseInReverse(this.dependencies));
  }

  /** Never rejects: a clean-up that fails or hangs is logged, and the others still run. */
  async dispose(): Promise<void> {
    if (this.state === 'disposed') return;
    const shutdownTaps = this.state === 'ready' ? this.taps.filter((tap) => tap.hook === 'shutdown') : [];
    this.state = 'disposed';
    this.#lifetime.abort();
    for (const { handler } of shutdownTaps.sort((a, b) => a.stage - b.stage)) {
      await this.#cleanUp(() => handler(undefined, undefined));
    }
    for (const cleanup of this.#cleanups.splice(0).reverse()) await this.#cleanUp(cleanup);
    this.host.disposed(this);
  }

  describe(state: PluginInfo['state']): PluginInfo {
    const { manifest, module, listing } = this.candidate;
    const items: Record<string, string[]> = {};
    for (const { collection, item } of this.contributions)
      items[collection] = [...(items[collection] ?? []), item.name];
    return {
      name: this.name,
      version: manifest.version,
      state,
      description: manifest.description,
      kind: manifest.kind,
      source: module.source,
      ...(module.isIsolated && { isIsolated: true }),
      origin: listing.origin,
      files: [...(module.local?.sources.keys() ?? [])],
      requires: manifest.requires ?? {},
      taps: this.taps.map(({ hook, stage }) => ({ hook, stage })),
      services: [...this.services.keys()],
      items,
    };
  }

  #context(): PluginContext {
    return {
      name: this.name,
      signal: this.#lifetime.signal,
      log: this.log,
      call: this.host.call,
      tap: (hook, handler, options) => this.#tap(hook, handler as HookFunction, options?.stage ?? 0),
      add: (collection, item, options) =>
        this.#add({ owner: this, collection, item, replace: options?.replace ?? false }),
      provide: (name, value) => this.#provide(name, { value }),
      provideScoped: (name, build) => this.#provide(name, { build }),
      use: (name) => this.#use(name) as never,
      // A set-up that ran out of time may still go on to open things.
      defer: (cleanup) => void (this.state === 'disposed' ? this.#cleanUp(cleanup) : this.#cleanups.push(cleanup)),
    };
  }

  #tap(hook: string, handler: HookFunction, stage: number): void {
    this.#assertSettingUp(`tap "${hook}"`);
    if (typeof handler !== 'function') throw new TypeError(`The handler for "${hook}" must be a function.`);
    const owned = this.#owned(handler);
    const limited: HookFunction = (subject, caller) => this.#inTime('set-up', () => owned(subject, caller));
    this.taps.push({ hook, stage, handler: hook === 'ready' ? limited : owned, owner: this });
  }

  #owned<Args extends unknown[]>(work: (...args: Args) => unknown): (...args: Args) => unknown {
    const { runAs } = this.host;
    const { source, isIsolated } = this.candidate.module;
    if (!runAs || isIsolated || source === 'built-in' || this.candidate.listing.origin === 'default') return work;
    return (...args) => runAs(this.name, () => work(...args));
  }

  #add(given: Contribution): () => void {
    const contribution = this.host.admit(given);
    this.contributions.add(contribution);
    this.host.itemsChanged();
    return () => {
      if (this.contributions.delete(contribution)) this.host.itemsChanged();
    };
  }

  #provide(name: string, service: Service): void {
    this.#assertSettingUp(`provide "${name}"`);
    this.services.set(name, service);
  }

  #use(name: string): unknown {
    if (Object.hasOwn(this.host.services, name)) return this.host.services[name];
    const reachable = new Map([this, ...this.dependencies].flatMap((instance) => [...instance.services]));
    const service = reachable.get(name);
    if (service && 'value' in service) return service.value;
    const advice = service
      ? 'but it exists only in a run. Call run.use there.'
      : `but no plugin in its "requires" provides it.${didYouMean(name, reachable.keys())}`;
    throw this.candidate.fault('SERVICE_UNKNOWN', `uses the service "${name}", ${advice}`, { about: name });
  }

  #assertSettingUp(action: string): void {
    if (this.state === 'setting-up') return;
    throw this.candidate.fault(
      'PLUGIN_SETUP_OVER',
      `tried to ${action} after its set-up had ended. Await that work in setup.`,
    );
  }

  async #cleanUp(cleanup: () => unknown): Promise<void> {
    await this.#inTime('clean-up', cleanup).catch((error: unknown) => {
      this.log.error(
        error instanceof SDKError ? error.message : `"${this.name}" failed to clean up: ${messageOf(error)}`,
      );
    });
  }

  async #inTime(phase: 'set-up' | 'clean-up', work: () => unknown): Promise<unknown> {
    const ms = phase === 'set-up' ? this.host.setupTimeoutMs : this.host.cleanupTimeoutMs;
    return within(ms, work(), () => this.candidate.fault('PLUGIN_TIMEOUT', `did not finish its ${phase} in ${ms} ms.`));
  }
}

/** Waits for each disposal before the next release, and for nothing else. */
export async function releaseInReverse(holds: readonly { release(): Promise<void> | undefined }[]): Promise<void> {
  for (const hold of holds.toReversed()) {
    const disposal = hold.release();
    if (disposal) await disposal;
  }
}
