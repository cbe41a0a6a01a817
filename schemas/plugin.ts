import { choice, type Infer, type JsonSchema, object, record, strings, text, typed } from './json-schema.js';
import type { Kernel, PluginChange } from './kernel.js';
import type { Awaitable } from './support/values.js';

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

/**
 * Every hook by name. A plugin that declares a hook in its manifest adds its type here.
 * @example
 * declare module 'toolpack-runtime' {
 *   interface Hooks { noteSaved: Hook<'series', { title: string }> }
 * }
 */
export interface Hooks {
  ready: Hook<'series', undefined, never, undefined>;
  shutdown: Hook<'series', undefined, never, undefined>;
  pluginChanged: Hook<'notify', PluginChange>;
  log: Hook<'notify', LogRecord>;
}

/** Every service by name. Augment it like `Hooks`. */
export interface Services {
  kernel: Kernel;
}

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

export const LOG_LEVELS = ['error', 'warn', 'info', 'debug', 'trace'] as const;
export type LogLevel = (typeof LOG_LEVELS)[number];

export interface LogRecord {
  readonly level: LogLevel;
  readonly plugin: string;
  readonly message: string;
}

/** `log(message)` writes at `info`, and `log.warn(message)` and the like at their own level. */
export type Logger = ((message: string) => void) & Readonly<Record<LogLevel, (message: string) => void>>;

/** What a plugin's `setup` works with. Everything registered here is undone when the plugin is unloaded. */
export interface PluginContext {
  /** The name that this instance was loaded under: the manifest's, unless the plugin list gave another. */
  readonly name: string;
  /** Aborts when the plugin is disposed. */
  readonly signal: AbortSignal;
  readonly log: Logger;
  /** Taps run by `stage` (default 0, lower first), then in plugin order. Only during `setup`. */
  tap<Name extends HookName>(hook: Name, handler: Handler<Name>, options?: { stage?: number }): void;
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

export const manifestSchema = object(
  {
    name: text('Unique among the loaded plugins', { pattern: '^[@\\w][\\w./:@ -]*$' }),
    version: text('A semver version'),
    apiVersion: { const: 1 },
  },
  {
    description: text('One line on what the plugin does'),
    kind: text('What a shorthand plugin is, such as "tools". It can only replace a plugin of the same kind'),
    requires: record('Plugins that must be loaded first, each with a semver range', text('')),
    packages: record('npm packages that must be installed, each with a semver range', text('')),
    configSchema: typed<JsonSchema>("The JSON Schema of the plugin's config", { type: 'object' }),
    hooks: record('Hooks that the plugin declares', choice('', ['series', 'waterfall', 'bail', 'notify'])),
    collections: strings,
  },
);

export type Manifest = Infer<typeof manifestSchema>;

export interface Plugin<Config = never> {
  readonly manifest: Manifest;
  setup(ctx: PluginContext, config: Config): unknown;
}

/**
 * Gives a plugin its types: the type of `config` follows from the manifest's `configSchema`.
 * @example
 * export default definePlugin({
 *   manifest: { name: 'no-deletes', version: '1.0.0', apiVersion: 1 },
 *   setup(ctx) {
 *     ctx.tap('toolGuard', (call) => call.name === 'fs.delete_file' && { deny: 'Deleting is off' });
 *   },
 * });
 */
export function definePlugin<const Schema extends JsonSchema = { type: 'object' }>(plugin: {
  manifest: Omit<Manifest, 'configSchema'> & { configSchema?: Schema };
  setup(ctx: PluginContext, config: Infer<Schema>): unknown;
}): Plugin<Infer<Schema>> {
  return plugin;
}

/** The manifest fields that all plugins of this package share. */
export const BUILT_IN = { version: '1.0.0', apiVersion: 1 } as const;
