import type { SDKError } from './errors.js';
import { either, flag, type InferInput, integer, list, object, options, record, text, typed } from './json-schema.js';
import type { HookName, Hooks, ResultOf, Scope, Services, SubjectOf } from './plugin.js';

const named = text('', { minLength: 1 });
const grantsSchema = options({
  read: list(
    'Folders and files that it may read. The usual credentials stay hidden unless they are named themselves',
    named,
  ),
  write: list(
    'Folders and files that it may change, apart from what the sandbox protects. Missing folders are made',
    named,
  ),
  hosts: list(
    'Hosts that it may reach: host, host:port, *.domain or address/prefix. Its "fetch" uses the proxy by itself',
    named,
  ),
  env: either(
    list('The names of your variables that it gets', named),
    record('An object gives names with their values', text('')),
  ),
  memoryMb: integer('The size of its heap. On Linux, heap and buffers together get about 100 MB more (default 256)', {
    minimum: 32,
  }),
});

/**
 * The JSON Schema of a list entry's `isolate`, for a plugin that loads others.
 * @example const configSchema = options({ isolate: isolateSchema });
 */
export const isolateSchema = either(
  flag('Runs its tools in a sandboxed process, with only what is granted'),
  grantsSchema,
);

/** What an isolated plugin is granted, and the folder that those paths are relative to. */
export type Isolation = InferInput<typeof grantsSchema> & { readonly dir: string };

export const pluginEntrySchema = object(
  {
    use: typed<string | object>('A built-in name, an npm package, a path, a glob, or the plugin itself', {
      type: ['string', 'object'],
      minLength: 1,
    }),
  },
  {
    name: text('Loads the plugin under another name, so that it can be listed more than once', { minLength: 1 }),
    config: typed<object>("Checked against the plugin's configSchema", { type: 'object' }),
    enabled: flag('false leaves out a plugin that a weaker layer lists'),
    isolate: isolateSchema,
  },
);

export type PluginEntry = InferInput<typeof pluginEntrySchema>;

/** An item of a plugin list: `{ use, config, enabled, isolate }`, or just what would go in `use`. */
export type PluginSpec = string | PluginEntry | object;

export const pluginListSchema = list(
  'The plugins to load',
  typed<PluginSpec>('', either(text('', { minLength: 1 }), pluginEntrySchema, { type: 'object' })),
);

export interface PluginInfo {
  readonly name: string;
  readonly version: string;
  /** A `retiring` plugin was replaced or unloaded, and still serves runs that began before that. */
  readonly state: 'active' | 'retiring';
  readonly description?: string;
  readonly kind?: string;
  /** A file, a package name, `built-in` or `object`. */
  readonly source: string;
  /** Whether its code runs only in a process of its own. */
  readonly isIsolated?: boolean;
  /** Where it was asked for, such as `toolpack.config.json, plugins[2]`. */
  readonly origin: string;
  /** A local plugin's file, with every local file that it imports. */
  readonly files: readonly string[];
  readonly requires: Readonly<Record<string, string>>;
  readonly taps: readonly { readonly hook: string; readonly stage: number }[];
  readonly services: readonly string[];
  /** The names of its items, by collection. */
  readonly items: Readonly<Record<string, readonly string[]>>;
}

/** Changes the plugin set without pausing a run. A change that fails leaves everything as it was. */
export interface PluginControl {
  /** The active plugins in order, then the retiring ones. */
  list(): PluginInfo[];
  /** Loads a plugin, or all that a glob matches, in place of any earlier version. Resolves to what it loaded. */
  load(spec: PluginSpec): Promise<PluginInfo[]>;
  /** Reads a plugin's files again, sets it up anew, and restarts the plugins that require it. */
  reload(name: string): Promise<PluginInfo>;
  /** Refused while another plugin needs this one. */
  unload(name: string): Promise<void>;
}

/** One call of a tap. */
export interface TapTime {
  readonly plugin: string;
  /** The tap's place in that plugin's `taps`. */
  readonly index: number;
  /** Until it returned, or until its promise settled. */
  readonly ms: number;
}

/** A call of a tap, which may still be under way. */
export interface TapCall extends Omit<TapTime, 'ms'> {
  /** Its time so far, less that in which it waited for the taps that it set off. */
  readonly ownMs: number;
}

/** Taps are timed only while the `tapTimers` collection has one of these. */
export interface TapTimer {
  readonly name: string;
  begin?(call: TapCall): void;
  /** At the end of each call that began while the timer was in the collection. */
  record(time: TapTime, call: TapCall): void;
}

declare module './plugin.js' {
  interface Services {
    kernel: Kernel;
  }

  interface Collections {
    tapTimers: TapTimer;
  }
}

/** A hold on one snapshot. Its plugins stay alive until `release`, whatever is loaded meanwhile. */
export interface Lease extends Scope {
  /** `caller` becomes the taps' second argument. */
  call<Name extends HookName>(hook: Name, subject: SubjectOf<Name>, caller?: Hooks[Name]['caller']): ResultOf<Name>;
  /** Runs `work`. If that changes the plugin set, the next `refresh` moves to the newest snapshot. */
  track<Value>(work: () => Promise<Value>): Promise<Value>;
  /** Picks up the items that the held plugins have added or removed, and any change seen by `track`. */
  refresh(): void;
  /** Another hold on the same snapshot, with a service scope of its own. */
  fork(services?: Partial<Services>): Lease;
  release(): void;
}

/** The text that each file had when it was read, or `undefined` for one that was looked for in vain. */
export type FileTexts = ReadonlyMap<string, string | undefined>;

/** What the plugin set was read from, in attempts that failed too. A watcher compares it with the disk. */
export interface KernelSources {
  readonly config: FileTexts;
  /** By the plugin's own file. */
  readonly plugins: ReadonlyMap<string, FileTexts>;
  /** The files that the lists' globs matched. */
  readonly matched: readonly string[];
  /** The folders that those globs begin in. */
  readonly globFolders: readonly string[];
  /** The files that they match now. */
  match(): Promise<string[]>;
  /** The text that a file has now, in the form of those above. */
  read(file: string): Promise<string | undefined>;
}

/** As a `Scope`, the kernel always answers from the newest snapshot. */
export interface Kernel extends Scope {
  readonly plugins: PluginControl;
  /** Aborts when the kernel begins to stop. Whoever holds a lease should then finish. */
  readonly signal: AbortSignal;
  /** Holds the newest snapshot. `services` are registered into the lease's own scope. */
  lease(services?: Partial<Services>): Lease;
  /**
   * Reads the config again and applies what differs as one change.
   * `keep` names plugins to hold on to although their file no longer matches a glob.
   */
  reconfigure(keep?: (plugin: PluginInfo) => boolean): Promise<void>;
  /** Reloads several plugins as one change. */
  reloadTogether(names: readonly string[]): Promise<void>;
  sources(): KernelSources;
  /** What is still running in its last good version: each plugin whose reload failed, and without a name the config. */
  failures(): { readonly name?: string; readonly error: SDKError }[];
  /** Disposes every plugin, last first. */
  stop(): Promise<void>;
}
