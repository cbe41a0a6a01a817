import { fault, messageOf } from '../kit/errors.js';
import { describeProblems } from '../kit/problems.js';
import { compileSchema, problemsWith } from '../kit/validation.js';
import { isPlain, merge } from '../kit/values.js';
import type { SDKError } from '../schemas/errors.js';
import { type Manifest, manifestSchema } from '../schemas/manifest.js';
import { installedVersion } from './loading/packages.js';
import type { PluginModule, PluginReference } from './loading/plugin-loader.js';
import { isRange, isVersion, satisfies } from './versions.js';

/** What the plugin lists ask for, once they are merged. */
export interface Listing extends PluginReference {
  readonly name?: string;
  /** Each layer's part of the plugin's config, weakest first. */
  readonly settings: readonly { readonly origin: string; readonly config: object; readonly isSection?: boolean }[];
}

/** A new copy of the merged config, without defaults. */
export const configOf = ({ settings }: Listing): object => settings.reduce((all, { config }) => merge(all, config), {});

/** A plugin that is read and checked, ready to be set up any number of times. */
export class Candidate {
  readonly name: string;
  readonly manifest: Manifest;
  /** Filled in and with its defaults, once `check` has passed. */
  config: object = {};

  constructor(
    readonly listing: Listing,
    readonly module: PluginModule,
  ) {
    this.manifest = module.plugin.manifest;
    this.name = listing.name ?? this.manifest?.name ?? module.source;
  }

  /** An error that names this plugin and where it is listed. `about` is a name to look for in its source. */
  fault(code: string, problem: string, { about, cause }: { about?: string; cause?: unknown } = {}): SDKError {
    const { local } = this.module;
    const quotedName = about === undefined ? [] : ["'", '"', '`'].map((quote) => `${quote}${about}${quote}`);
    const place = local?.placeOfError(cause) ?? local?.placeOfText(...quotedName);
    return fault(code, `"${this.name}" (${this.listing.origin}) ${problem}${place ? `\n    at ${place}` : ''}`, cause);
  }

  async check(): Promise<this> {
    const problems = (await problemsWith(manifestSchema, this.manifest)) || this.#versionProblem();
    if (problems) throw this.fault('PLUGIN_MANIFEST_INVALID', `has a bad manifest. ${problems}`, { about: this.name });
    await this.#checkPackages();
    this.config = this.#filledIn();
    await this.#checkConfig();
    return this;
  }

  #versionProblem(): string | undefined {
    const { version, requires = {}, packages = {} } = this.manifest;
    if (!isVersion(version)) return `"version" must be a semver version such as 1.0.0, not "${version}".`;
    for (const [field, ranges] of Object.entries({ requires, packages })) {
      for (const [name, range] of Object.entries(ranges)) {
        if (!isRange(range)) return `"${field}.${name}" must be a semver range such as ^1.2.0, not "${range}".`;
      }
    }
    return undefined;
  }

  async #checkPackages(): Promise<void> {
    for (const [name, range] of Object.entries(this.manifest.packages ?? {})) {
      const version = await installedVersion(name, this.module.dir);
      if (version && satisfies(version, range)) continue;
      const found = version ? `${version} is installed` : 'it is not installed';
      const problem = `needs the package "${name}" ${range}, but ${found}. Run: npm install "${name}@${range}"`;
      throw this.fault('PLUGIN_PACKAGE_MISSING', problem, { about: name });
    }
  }

  #filledIn(): object {
    const { fillIn, plugin } = this.module;
    const fill = (value: unknown, origin: string): unknown => {
      if (typeof value === 'string') return fillIn?.(value, plugin, origin) ?? value;
      if (Array.isArray(value)) return value.map((item) => fill(item, origin));
      return isPlain(value)
        ? Object.fromEntries(Object.entries(value).map(([key, item]) => [key, fill(item, origin)]))
        : value;
    };
    const settings = this.listing.settings.map((setting) => {
      try {
        return setting.isSection ? setting : { ...setting, config: fill(setting.config, setting.origin) as object };
      } catch (error) {
        throw fault(
          'PLUGIN_CONFIG_INVALID',
          `"${this.name}" (${setting.origin}) has a bad config. ${messageOf(error)}`,
        );
      }
    });
    return configOf({ ...this.listing, settings });
  }

  async #checkConfig(): Promise<void> {
    const { configSchema } = this.manifest;
    if (!configSchema) return;
    const validate = await compileSchema(configSchema, { fillDefaults: true }).catch((cause: unknown) => {
      throw this.fault('PLUGIN_MANIFEST_INVALID', `has a bad "configSchema": ${messageOf(cause)}`, { cause });
    });
    const problems = validate(this.config);
    if (problems.length === 0) return;
    const field = problems[0]?.path[0] ?? '';
    const { origin } = this.listing.settings.findLast(({ config }) => field in config) ?? this.listing;
    throw fault('PLUGIN_CONFIG_INVALID', `"${this.name}" (${origin}) has a bad config. ${describeProblems(problems)}`);
  }
}
