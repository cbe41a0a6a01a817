import type { ModelRequest, Run, ToolDefinition, ToolSpec } from 'toolpack-runtime/plugin';
import { isRecord, oncePer } from 'toolpack-runtime/plugin';
import type { Found } from './found.js';
import { type Config, RESULT_LIMIT } from './settings.js';

export interface Search {
  readonly config: Config;
  /** What the model would have been shown. */
  searchable: readonly ToolDefinition[];
  readonly found: Found;
  /** Whether found tools are declared where they were found. */
  isDeferring?: boolean;
  /** Whether a search may push earlier finds past the provider's cap. */
  isCrowded?: boolean;
}

/** Up to this many tools cost less to show than a round of searching does. */
export const FEW = 20;
const ALWAYS_LOADED = ['fs.read_file', 'fs.write_file', 'fs.list_dir'];

/** A mode or a config that switches tool search on has chosen its own tools. */
export const isCore = ({ show, enabled }: Config): boolean => show === 'core' && !enabled;

/** The tools that are shown before any search. */
export function fixedTools(
  { tools }: ModelRequest,
  run: Run,
  { config, searchable, found, isDeferring }: Search,
): ToolSpec[] {
  const { alwaysLoadedTools = isCore(config) ? [] : ALWAYS_LOADED, alwaysLoadedCategories = [] } = config;
  const byName = new Map(searchable.map((tool) => [tool.name, tool]));
  const areOwnFew = searchable.filter(({ core }) => core === undefined).length <= FEW;
  return tools.flatMap((spec) => {
    const tool = byName.get(spec.name);
    if (!tool) return spec;
    const steersRun = tool.category === 'meta' && (tool.core === true || run.settings.runTools?.includes(tool));
    if (steersRun || alwaysLoadedTools.includes(tool.name) || alwaysLoadedCategories.includes(tool.category ?? ''))
      return spec;
    if (!isCore(config) || !(tool.core ?? areOwnFew)) return [];
    return spec === tool && (isDeferring || !found.has(tool.name)) ? briefOf(tool) : spec;
  });
}

/** In an order that only grows at its end, which keeps the provider's prompt cache for as long as it can. */
export function withFound(fixed: readonly ToolSpec[], { config, searchable, found }: Search, cap: number): ToolSpec[] {
  // Were the fixed tools to fill the cap, nothing that a search finds could be shown.
  const kept = fixed.slice(0, cap - Math.min(config.searchResultLimit ?? RESULT_LIMIT, Math.floor(cap / 2)));
  const discovered = found.names
    .flatMap((name) => searchable.find((tool) => tool.name === name) ?? [])
    .filter((tool) => !kept.some(({ name }) => name === tool.name));
  return [...kept, ...discovered.slice(Math.max(0, discovered.length - (cap - kept.length)))];
}

/** The tool with the parameters that its `core` lists, less their bounds, which a refusal names when they matter. */
const briefOf = oncePer((tool: ToolDefinition): ToolSpec => {
  const { name, description, parameters, core } = tool;
  if (!Array.isArray(core) || !isRecord(parameters.properties)) return tool;
  const fields = Object.entries(parameters.properties as Record<string, object>)
    .filter(([field]) => core.includes(field))
    .map(([field, schema]) => [
      field,
      Object.fromEntries(Object.entries(schema).filter(([key]) => !/^m(in|ax)/.test(key))),
    ]);
  const { required } = parameters;
  return { name, description, parameters: { type: 'object', properties: Object.fromEntries(fields), required } };
});
