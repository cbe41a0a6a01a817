import { realpath, stat } from 'node:fs/promises';
import { isAbsolute, join, resolve } from 'node:path';
import { fault, messageOf } from '../../kit/errors.js';
import { didYouMean, quoted } from '../../kit/suggest.js';
import { isRecord } from '../../kit/values.js';
import { SDKError } from '../../schemas/errors.js';
import type { FileTexts, Isolation } from '../../schemas/kernel.js';
import type { Awaitable, Plugin } from '../../schemas/plugin.js';
import { readText } from '../read-text.js';
import { CODE_EXTENSIONS } from './bundle.js';
import type { Exports } from './evaluate.js';
import { type HostedModules, LocalModule } from './local-module.js';
import { installedPackage, installedVersion, isTypeScript, packageOf } from './packages.js';

export interface LoaderOptions {
  /** Built-in plugins by name, each imported on first use. */
  readonly catalogue?: Readonly<Record<string, () => Promise<object>>>;
  /** Modules that a local plugin can import without installing them. */
  readonly hosted?: HostedModules;
  /** Turns a value of the host's own into a plugin, and returns nothing for other values. */
  readonly adapt?: (value: object, exportName: string) => Awaitable<Plugin | undefined>;
  /** Rewrites each string in the `config` of a list entry, as for variables. It throws to refuse the config. */
  readonly fillIn?: (text: string, plugin: Plugin, origin: string) => string;
  /** Makes the stand-in for a plugin whose code must not run in this process. */
  readonly isolate?: (pack: IsolatedPack) => Promise<Plugin>;
}

export interface PluginReference {
  readonly use: string | object;
  /** What a path in `use` is relative to. */
  readonly dir: string;
  /** Where it was asked for. */
  readonly origin: string;
  readonly isolate?: Isolation | false;
}

export interface IsolatedPack {
  readonly use: string;
  readonly dir: string;
  readonly isolate: Isolation;
  /** Not yet read. A package has none. */
  readonly local?: LocalModule;
}

/** A plugin, and where it came from. */
export interface PluginModule {
  readonly plugin: Plugin;
  /** A file, a package name, `built-in` or `object`. */
  readonly source: string;
  /** Where the plugin's npm packages are looked for. */
  readonly dir: string;
  readonly local?: LocalModule;
  readonly fillIn?: LoaderOptions['fillIn'];
  readonly isIsolated?: boolean;
}

export const isPath = (use: string): boolean =>
  use.startsWith('.') || isAbsolute(use) || (/\/.*\.[cm]?ts$/.test(use) && !use.startsWith('@'));

/** Finds the plugin behind a list entry's `use`. */
export class PluginLoader {
  /** The local files of every plugin that was read, by the plugin's own file. */
  readonly files = new Map<string, FileTexts>();

  constructor(private readonly options: LoaderOptions) {}

  async load(reference: PluginReference): Promise<PluginModule> {
    return { ...(await this.#find(reference)), fillIn: this.options.fillIn };
  }

  async #find({ use, dir, origin, isolate }: PluginReference): Promise<PluginModule> {
    try {
      if (isolate) return await this.#loadIsolated(use, dir, isolate);
      if (typeof use !== 'string') return { plugin: await this.pick({ default: use }), source: 'object', dir };
      if (isPath(use)) return await this.#loadFile(await entryFile(resolve(dir, use)));
      const { catalogue = {} } = this.options;
      const builtIn = Object.hasOwn(catalogue, use) ? await catalogue[use]?.() : undefined;
      if (builtIn) return { plugin: await this.pick(builtIn as Exports), source: 'built-in', dir };
      return await this.#loadPackage(use, dir);
    } catch (error) {
      const code = error instanceof SDKError ? error.code : 'PLUGIN_LOAD_FAILED';
      const subject = typeof use === 'string' ? `"${use}"` : 'The plugin';
      throw fault(code, `${subject} (${origin}) cannot be loaded. ${messageOf(error)}`, error);
    }
  }

  /** Whether a name is that of a built-in plugin or an installed package. */
  async knows(name: string, dir: string): Promise<boolean> {
    return Object.hasOwn(this.options.catalogue ?? {}, name) || !!(await installedVersion(packageOf(name), dir));
  }

  async #loadFile(file: string): Promise<PluginModule> {
    const local = new LocalModule(file);
    try {
      const exports = await local.load(this.options.hosted ?? {});
      const plugin = await this.pick(exports, () => `${local.placeOfText('export')}: `);
      return { plugin, source: file, dir: resolve(file, '..'), local };
    } finally {
      this.files.set(file, local.sources);
    }
  }

  async #loadIsolated(use: string | object, dir: string, isolate: Isolation): Promise<PluginModule> {
    if (!this.options.isolate) throw new Error('This host cannot isolate plugins.');
    const installed = typeof use === 'string' && !isPath(use) && (await installedPackage(packageOf(use), dir));
    if (typeof use !== 'string' || !(installed || isPath(use)))
      throw new Error('Only a file or an installed package can be isolated.');
    const path = installed ? isTypeScript(installed) && installed.folder : resolve(dir, use);
    const local = path ? new LocalModule(await entryFile(path)) : undefined;
    try {
      const plugin = await this.options.isolate({ use, dir, isolate, local });
      return {
        plugin,
        source: local?.file ?? use,
        dir: local ? resolve(local.file, '..') : dir,
        local,
        isIsolated: true,
      };
    } finally {
      if (local) this.files.set(local.file, local.sources);
    }
  }

  async #loadPackage(specifier: string, dir: string): Promise<PluginModule> {
    if (await installedVersion(packageOf(specifier), dir)) {
      const { importInstalled } = await import('./installed-module.js');
      const { exports, local } = await importInstalled(specifier, dir, this.options.hosted ?? {});
      return { plugin: await this.pick(exports), source: specifier, dir, local };
    }
    const hint = didYouMean(specifier, Object.keys(this.options.catalogue ?? {})) || ' A path starts with "./".';
    throw fault('PLUGIN_NOT_FOUND', `It is neither a built-in plugin nor a package installed in ${dir}.${hint}`);
  }

  /** The default export if it is a plugin, or else the only named export that is one. */
  async pick(exports: Exports, place: () => string = () => ''): Promise<Plugin> {
    // A package compiled to CommonJS has its default export one level further down.
    const compiled = isRecord(exports.default) && exports.default.__esModule;
    const { default: main, ...named } = compiled ? (exports.default as Exports) : exports;
    const mainPlugin = await this.#toPlugin(main, 'default');
    if (mainPlugin) return mainPlugin;

    const found = new Map<string, Plugin>();
    for (const [name, value] of Object.entries(named)) {
      const plugin = await this.#toPlugin(value, name);
      if (plugin) found.set(name, plugin);
    }
    const [only] = found.values();
    if (only && found.size === 1) return only;
    const problem = only
      ? `It exports several plugins: ${quoted([...found.keys()])}. Make one the default export.`
      : 'It is not a plugin and exports none. A plugin has a "manifest" and a "setup" function.';
    throw fault('PLUGIN_EXPORT_INVALID', `${place()}${problem}`);
  }

  async #toPlugin(value: unknown, exportName: string): Promise<Plugin | undefined> {
    if (isRecord(value) && 'manifest' in value && typeof value.setup === 'function') return value as unknown as Plugin;
    return isRecord(value) || typeof value === 'function' ? this.options.adapt?.(value, exportName) : undefined;
  }
}

/** The file that a path stands for: itself, itself with an extension, or a folder's `main` or index file. */
async function entryFile(path: string): Promise<string> {
  const { main } = JSON.parse((await readText(join(path, 'package.json'))) ?? '{}');
  for (const base of [path, ...(main ? [join(path, main)] : []), join(path, 'index'), join(path, 'src', 'index')]) {
    for (const file of [base, ...CODE_EXTENSIONS.map((extension) => base + extension)]) {
      if ((await stat(file).catch(() => undefined))?.isFile()) return realpath(file);
    }
  }
  throw fault('PLUGIN_NOT_FOUND', `There is no such file, nor a folder with an index file, at ${path}.`);
}
