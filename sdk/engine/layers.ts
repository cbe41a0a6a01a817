import { stat } from 'node:fs/promises';
import { resolve } from 'node:path';
import { fault, type Host, type JsonSchema, merge, options } from 'toolpack-runtime/plugin';
import type { ConfigFile, ConfigReader } from '../../kernel/config-reader.js';
import { type PlacedEntry, type PluginLists, placeEntries, type Report } from '../../kernel/plugin-list.js';
import { describeProblems, type Problem } from '../../kit/problems.js';
import { compileSchema } from '../../kit/validation.js';
import { families } from '../built-ins/index.js';
import { configSchema, type ToolpackConfig } from './config.js';

/** One source of settings: a file, the environment or the init options. */
export interface Layer extends Pick<ConfigFile, 'label' | 'dir'> {
  readonly config: ToolpackConfig;
}

/** A schema for each field, since loading the validator of the whole config would be a tenth of starting up. */
export const FIELD_SCHEMAS: ReadonlyMap<string, JsonSchema> = new Map(
  Object.entries(configSchema.properties).map(([field, schema]) => [field, options({ [field]: schema })]),
);

/** The one file that the library reads: `configPath`, or else the first `toolpack.config.*` of the working directory. */
export async function readProjectFile(
  reader: ConfigReader,
  cwd: string,
  configPath?: string | false,
): Promise<ConfigFile | undefined> {
  if (configPath === false) return undefined;
  const path = resolve(cwd, configPath ?? '.');
  const isFolder = (await stat(path).catch(() => undefined))?.isDirectory();
  return isFolder || configPath === undefined ? reader.search(path) : reader.load(path);
}

export function environmentLayer({ env, cwd }: Host): Layer {
  const config = families.reduce<ToolpackConfig>((all, family) => merge(all, family.fromEnv?.(env)), {});
  return { label: 'the environment', dir: cwd, config };
}

/** Reports the fields that do not fit the config schema, and returns the layers without them. */
export async function checkLayers(layers: readonly Layer[], report: Report): Promise<Layer[]> {
  const checked: Layer[] = [];
  for (const layer of layers) {
    const valid: [string, unknown][] = [];
    const problems: Problem[] = [];
    for (const [field, value] of Object.entries(layer.config)) {
      // An option that is there but undefined counts as left out, as it does everywhere in JavaScript.
      if (value === undefined) continue;
      const validate = await compileSchema(FIELD_SCHEMAS.get(field) ?? configSchema);
      const found = validate({ [field]: value });
      if (found.length === 0) valid.push([field, value]);
      problems.push(...found);
    }
    if (problems.length > 0) report(fault('CONFIG_INVALID', `${layer.label}: ${describeProblems(problems)}`));
    checked.push({ ...layer, config: Object.fromEntries(valid) });
  }
  return checked;
}

/** What layers, weakest first, come to as plugin lists: the defaults, then each layer's sections and its own lists. */
export async function compileLayers(layers: readonly Layer[], cwd: string, report: Report): Promise<PluginLists> {
  const lists: PlacedEntry[][] = [];
  const isListed = (plugin: string): boolean => lists.flat().some(({ use, enabled }) => use === plugin && enabled);
  let merged: ToolpackConfig = {};
  for (const { label, dir, config: written } of layers) {
    const config = overWeaker(written, merged);
    merged = merge(merged, { ...config, plugins: undefined, customTools: undefined });

    const sections = families.flatMap((family) => family.compile?.(config, dir, isListed) ?? []);
    lists.push(
      sections.map(({ section, ...entry }) => ({ ...entry, dir, isSection: true, origin: `${label}, ${section}` })),
    );

    const place = (field: string, specs: unknown = []): Promise<PlacedEntry[]> =>
      placeEntries(specs, dir, `${label}, ${field}`, report);
    const { customProviders = [], knowledge } = config;
    const named = Array.isArray(customProviders)
      ? customProviders
      : Object.entries(customProviders).map(([name, use]) => ({ name, use }));
    lists.push([
      ...(await place('customProviders', named)),
      ...(await place('customTools', config.customTools)),
      ...(await place('knowledge', knowledge && [knowledge.toTool()])),
      ...(await place('customModes', config.customModes)),
      ...(await place('plugins', config.plugins)),
    ]);
  }
  const defaults = families.flatMap((family) => family.defaults(merged));
  return [defaults.map((use) => ({ use, enabled: true, dir: cwd, origin: 'default' })), ...lists];
}

/** Two settings do not simply replace a weaker layer's: a `tools` switch keeps its section, and rules add up. */
function overWeaker(config: ToolpackConfig, weaker: ToolpackConfig): ToolpackConfig {
  const { tools, policy } = config;
  return {
    ...config,
    tools: typeof tools === 'boolean' ? { enabled: tools } : tools,
    policy: policy?.rules ? { ...policy, rules: [...(weaker.policy?.rules ?? []), ...policy.rules] } : policy,
  };
}
