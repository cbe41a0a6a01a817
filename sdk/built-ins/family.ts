import type { Host } from 'toolpack-runtime/plugin';
import type { PluginEntry } from '../../schemas/kernel.js';
import type { ToolpackConfig } from '../engine/config.js';

/** A plugin list entry made from a config section. Without `enabled: true`, it configures but does not load. */
export interface SectionEntry extends Omit<PluginEntry, 'isolate'> {
  /** The field that errors name, such as `providers.openai`. */
  readonly section: string;
}

/** A group of built-in plugins, and the config sections that stand for them. */
export interface Family {
  readonly catalogue: Readonly<Record<string, () => Promise<object>>>;
  /** The plugins that load without being listed, given all layers of config merged. */
  defaults(config: ToolpackConfig): string[];
  /** What one layer's sections come to. Paths in them are relative to `dir`. `isListed` knows the weaker layers. */
  compile?(config: ToolpackConfig, dir: string, isListed: (plugin: string) => boolean): SectionEntry[];
  /** The family's part of the environment layer. */
  fromEnv?(env: Host['env']): ToolpackConfig;
}

/** The fields of `section` that `settings` declares. */
export function pick(section: unknown, settings: object): object {
  return Object.fromEntries(Object.entries(section || {}).filter(([key]) => Object.hasOwn(settings, key)));
}

/** `tools: true` and `tools.enabled: true` both become the latter before layers merge. */
export function wantsBuiltInTools({ tools }: ToolpackConfig): boolean {
  return typeof tools === 'object' && tools.enabled === true;
}
