import { resolve } from 'node:path';
import { fault } from '../kit/errors.js';
import { describeProblems } from '../kit/problems.js';
import { didYouMean } from '../kit/suggest.js';
import { compileSchema } from '../kit/validation.js';
import { isPlain } from '../kit/values.js';
import type { SDKError } from '../schemas/errors.js';
import { type Isolation, type PluginEntry, pluginEntrySchema } from '../schemas/kernel.js';
import { Candidate, type Listing } from './candidate.js';
import { isPath, type PluginLoader, type PluginModule } from './loading/plugin-loader.js';

/** A list entry with its place. Without `enabled`, it only configures a plugin that another entry enables. */
export interface PlacedEntry extends Omit<PluginEntry, 'isolate'> {
  readonly isolate?: Isolation | false;
  readonly origin: string;
  /** What a path in `use` is relative to. */
  readonly dir: string;
  /** Made from a section of the host's config. Such settings stay when `load` brings a new config. */
  readonly isSection?: boolean;
}

/** Plugin lists, weakest first. A name may appear once in each. */
export type PluginLists = readonly (readonly PlacedEntry[])[];

export type Report = (problem: SDKError) => void;

/** An entry and the later ones that have merged into it. */
interface Slot extends Listing {
  readonly enabled?: boolean;
  /** The index of the list that last named it. */
  readonly list: number;
}

const isGlob = (use: unknown): use is string => typeof use === 'string' && /[*{]/.test(use);

export const refuse: Report = (problem) => {
  throw problem;
};

/** Checks a list as a person wrote it. `origin` names the list, such as `toolpack.config.json, plugins`. */
export async function placeEntries(
  specs: unknown,
  dir: string,
  origin: string,
  report: Report,
): Promise<PlacedEntry[]> {
  if (!Array.isArray(specs)) throw fault('CONFIG_INVALID', `${origin} must be an array.`);
  const validate = await compileSchema(pluginEntrySchema);
  return specs.flatMap((spec, index) => {
    const isEntry = isPlain(spec) && !('manifest' in spec) && ['use', 'config', 'enabled'].some((key) => key in spec);
    const entry = (isEntry ? spec : { use: spec }) as PluginEntry;
    const problems = describeProblems(validate(entry));
    if (problems) report(fault('CONFIG_INVALID', `${origin}[${index}]: ${problems}`));
    const isolate = entry.isolate && { ...Object(entry.isolate), dir };
    return problems ? [] : { ...entry, isolate, enabled: entry.enabled ?? true, dir, origin: `${origin}[${index}]` };
  });
}

/** The enabled plugins of the lists, merged by name and read, but not checked. A faulty entry is reported and left out. */
export async function readLists(
  lists: PluginLists,
  loader: Pick<PluginLoader, 'load' | 'knows'>,
  report: Report,
): Promise<Candidate[]> {
  const slots = await mergeByUse(lists, report);
  // Files are built side by side. Names wait for their turn, since one may refer to a plugin that a file holds.
  const isFile = ({ use }: Slot): boolean => typeof use === 'string' && isPath(use);
  const reading = slots.map((slot) => (slot.enabled && isFile(slot) ? loader.load(slot) : undefined));
  await Promise.allSettled(reading);

  const byName = new Map<string, { slot: Slot; module: PluginModule }>();
  const amendedBy = async ({ use, name, dir }: Slot): Promise<ReturnType<typeof byName.get>> => {
    const found = typeof use === 'string' && !name ? byName.get(use) : undefined;
    // An isolated plugin names itself, and must not come by the settings of a package in that way.
    return found?.module.isIsolated && (await loader.knows(String(use), dir)) ? undefined : found;
  };
  for (const [index, slot] of slots.entries()) {
    const amended = await amendedBy(slot);
    if (amended && slot.isolate !== undefined)
      report(
        fault('CONFIG_INVALID', `${slot.origin}: "isolate" must go with the plugin's path, and not with its name.`),
      );
    if (amended) amended.slot = overlay(amended.slot, { ...slot, use: amended.slot.use, dir: amended.slot.dir });
    if (amended || !slot.enabled) continue;

    const module = await (reading[index] ?? loader.load(slot)).catch(report);
    if (!module) continue;
    const next = new Candidate(slot, module);
    const earlier = byName.get(next.name);
    const previous = earlier && new Candidate(earlier.slot, earlier.module);
    if (previous && (earlier.slot.list === slot.list || !canReplace(next, previous))) report(nameTaken(next, previous));
    else
      byName.set(next.name, {
        slot: earlier ? overlay(earlier.slot, slot) : withSectionsOf(next, slot, slots),
        module,
      });
  }
  // A misspelt name would leave on what was meant to be off.
  for (const { use, name, dir, origin, enabled } of slots) {
    if (enabled !== false || name || typeof use !== 'string' || isPath(use) || byName.has(use)) continue;
    const hint = !(await loader.knows(use, dir)) && didYouMean(use, byName.keys());
    if (hint) report(fault('PLUGIN_NOT_FOUND', `${origin} disables "${use}", but there is no such plugin.${hint}`));
  }
  const enabled = [...byName.values()].filter(({ slot }) => slot.enabled);
  return enabled.map(({ slot, module }) => {
    // What has replaced a built-in also stands in where that is loaded under another name.
    const replacement = module.source === 'built-in' && slot.name ? byName.get(String(slot.use)) : undefined;
    if (!replacement?.slot.enabled || replacement.slot.name) return new Candidate(slot, module);
    return new Candidate({ ...slot, use: replacement.slot.use, dir: replacement.slot.dir }, replacement.module);
  });
}

/** The files that the globs of the lists match now. */
export async function matchGlobs(lists: PluginLists): Promise<string[]> {
  const globs = lists.flat().filter(({ use }) => isGlob(use));
  return (await Promise.all(globs.map(expand))).flat() as string[];
}

export function globFoldersOf(lists: PluginLists): string[] {
  return lists.flat().flatMap(({ use, dir }) => (isGlob(use) ? resolve(dir, use.replace(/[^/]*[*?[({].*/, '')) : []));
}

/** Keeps a set of tools called "policy", say, from silently taking the place of the plugin of that name. */
export function canReplace(next: Candidate, previous: Candidate): boolean {
  if (next.module.isIsolated)
    return previous.module.isIsolated === true && next.module.source === previous.module.source;
  return next.manifest?.kind === undefined || next.manifest.kind === previous.manifest?.kind;
}

export function nameTaken(next: Candidate, previous: Candidate): SDKError {
  const problem = `has the same name as the plugin from ${previous.module.source} (${previous.listing.origin}). Rename one.`;
  return next.fault('PLUGIN_DUPLICATE', problem, { about: next.name });
}

/** A plugin with the name of a built-in that is not loaded takes those of the built-in's settings that it declares. */
function withSectionsOf({ name, manifest }: Candidate, slot: Slot, slots: readonly Slot[]): Slot {
  const declared = manifest?.configSchema?.properties ?? {};
  const builtIn = slots.slice(0, slots.indexOf(slot)).find(({ use, enabled }) => use === name && !enabled);
  const settings = (builtIn?.settings ?? []).map((setting) => ({
    ...setting,
    config: Object.fromEntries(Object.entries(setting.config).filter(([key]) => Object.hasOwn(declared, key))),
  }));
  return { ...slot, settings: [...settings, ...slot.settings] };
}

function overlay(weak: Slot, strong: Slot): Slot {
  const named = strong.enabled === undefined ? weak : strong;
  const isolate = strong.isolate ?? (strong.use === weak.use ? weak.isolate : undefined);
  return { ...named, isolate, name: strong.name ?? weak.name, settings: [...weak.settings, ...strong.settings] };
}

async function mergeByUse(lists: PluginLists, report: Report): Promise<Slot[]> {
  const slots = new Map<unknown, Slot>();
  for (const [list, entries] of lists.entries()) {
    const seen = new Map<unknown, string>();
    for (const { config, isSection, ...entry } of entries) {
      const settings = config ? [{ origin: entry.origin, config, isSection }] : [];
      for (const use of await expand(entry)) {
        const key = entry.name ?? use;
        // A glob may overlap an entry that configures or disables one of its files.
        if (!isGlob(entry.use) && entry.enabled !== undefined) {
          const first = seen.get(key);
          const problem = `${entry.origin} lists the same plugin as ${first}. Remove one, or give it a "name".`;
          if (first) report(fault('PLUGIN_DUPLICATE', problem));
          seen.set(key, entry.origin);
        }
        const earlier = slots.get(key);
        const isOverlap = isGlob(entry.use) && seen.has(key);
        const slot = { ...entry, use, settings, list, enabled: isOverlap ? undefined : entry.enabled };
        slots.set(key, earlier ? overlay(earlier, slot) : slot);
      }
    }
  }
  return [...slots.values()];
}

async function expand({ use, dir }: Pick<PlacedEntry, 'use' | 'dir'>): Promise<(string | object)[]> {
  if (!isGlob(use)) return [typeof use === 'string' && isPath(use) ? resolve(dir, use) : use];
  const { glob } = await import('tinyglobby');
  const ignore = ['**/node_modules/**', '**/_*', '**/*.d.{ts,mts,cts}', '**/*.{test,spec}.*'];
  const files = await glob(use, { cwd: dir, absolute: true, expandDirectories: false, ignore });
  return files
    .filter((file) => /\.[cm]?[jt]s$/i.test(file))
    .map((file) => resolve(file))
    .sort();
}
