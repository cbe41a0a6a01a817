import type { SDKError } from './errors.js';
import type { Logger, LogRecord } from './log.js';
import type { Manifest } from './manifest.js';

export type Awaitable<Value> = Value | Promise<Value>;

/**
 * How a hook's taps combine.
 * - `series`: each tap is awaited in turn.
 * - `waterfall`: each tap may return a changed subject for the next.
 * - `bail`: the first tap with an answer ends the hook.
 * - `notify`: taps observe. They are not awaited, and one that fails is only logged.
 */
export type HookKind = 'series' | 'waterfall' | 'bail' | 'notify';

/** The type of a hook: its kind, its subject, a `bail` hook's answer, and the taps' second argument. */
export interface Hook<Kind extends HookKind, Subject, Answer = never, Caller = Scope> {
  kind: Kind;
  subject: Subject;
  answer: Answer;
  caller: Caller;
}

export type PluginChange =
  | { readonly type: 'loaded' | 'reloaded' | 'unloaded'; readonly name: string }
  | { readonly type: 'failed'; readonly name?: string; readonly error: SDKError };

/**
 * Every hook by name. A plugin that declares a hook in its manifest adds its type here.
 * @example
 * declare module 'toolpack-runtime/plugin' {
 *   interface Hooks { noteSaved: Hook<'series', { title: string }> }
 * }
 */
export interface Hooks {
  ready: Hook<'series', undefined, never, undefined>;
  shutdown: Hook<'series', undefined, never, undefined>;
  configRead: Hook<'series', string>;
  pluginChanged: Hook<'notify', PluginChange>;
  log: Hook<'notify', LogRecord>;
}

/** Every service by name. Augment it like `Hooks`. */
// biome-ignore lint/suspicious/noEmptyInterface: filled by augmentation
export interface Services {}

/** The item type of every collection by name. Augment it like `Hooks`. */
// biome-ignore lint/suspicious/noEmptyInterface: filled by augmentation
export interface Collections {}

export type HookName = keyof Hooks;
export type SubjectOf<Name extends HookName> = Hooks[Name]['subject'];

export type Handler<Name extends HookName> = (
  subject: SubjectOf<Name>,
  caller: Hooks[Name]['caller'],
) => {
  series: unknown;
  notify: unknown;
  waterfall: Awaitable<SubjectOf<Name> | undefined | void>;
  bail: Awaitable<Hooks[Name]['answer'] | false | null | undefined | void>;
}[Hooks[Name]['kind']];

export type ResultOf<Name extends HookName> = {
  series: Promise<void>;
  notify: undefined;
  waterfall: Promise<SubjectOf<Name>>;
  bail: Promise<Hooks[Name]['answer'] | undefined>;
}[Hooks[Name]['kind']];

/** One consistent view of the loaded plugins. */
export interface Scope {
  call<Name extends HookName>(hook: Name, subject: SubjectOf<Name>): ResultOf<Name>;
  use<Name extends keyof Services>(service: Name): Services[Name];
  /** A collection's items by name, in plugin order. The map never changes: a change makes a new one. */
  items<Name extends keyof Collections>(collection: Name): ReadonlyMap<string, Collections[Name]>;
}

/** What a plugin's `setup` works with. Everything registered here is undone when the plugin is unloaded. */
export interface PluginContext {
  /** The name that this instance was loaded under: the manifest's, unless the plugin list gave another. */
  readonly name: string;
  /** Aborts when the plugin is disposed. */
  readonly signal: AbortSignal;
  readonly log: Logger;
  /** Taps run by `stage` (default 0, lower first), then in plugin order. Only during `setup`. */
  tap<Name extends HookName>(hook: Name, handler: NoInfer<Handler<Name>>, options?: { stage?: number }): void;
  /** Calls a hook on the newest plugin set. Inside a run, use `run.call`. */
  call: Scope['call'];
  /**
   * Adds an item, during `setup` or at any later time, and returns the way to remove it.
   * With `replace`, the item takes the place of any other of its name instead of clashing with it.
   */
  add<Name extends keyof Collections>(
    collection: Name,
    item: Collections[Name],
    options?: { replace?: boolean },
  ): () => void;
  /** Offers a service to other plugins and to runs. Only during `setup`. */
  provide<Name extends keyof Services>(service: Name, value: Services[Name]): void;
  /** Offers a service that is built once for each run that uses it. Only during `setup`. */
  provideScoped<Name extends keyof Services>(service: Name, build: (use: Scope['use']) => Services[Name]): void;
  /** A service of the host, or of a plugin named in the manifest's `requires`. */
  use: Scope['use'];
  /** Clean-ups run last first, after the plugin's last run has ended. */
  defer(cleanup: () => unknown): void;
}

export interface Plugin<Config = never> {
  readonly manifest: Manifest;
  setup(ctx: PluginContext, config: Config): unknown;
}
