import type { Infer, ToolDefinition } from 'toolpack-runtime/plugin';
import type { effectSwitches, policySettings } from './settings.js';

export type Config = Infer<{ properties: typeof policySettings & typeof effectSwitches }>;
export type Rule = NonNullable<Config['rules']>[number];

/** One command or one path of a call. Each is judged by itself. */
export interface Part {
  /** Whether a rule's `command` or `path` matches it. */
  fits(rule: Rule): boolean;
  /** It stands for whatever in a shell line was not understood. */
  readonly isUnclear?: boolean;
  /** `acceptEdits` covers it. */
  readonly isEdit?: boolean;
  /** The patterns of a rule for it and its like. */
  readonly like?: { readonly command?: string; readonly path?: string };
}

export const isByArgument = ({ command, path }: Rule): boolean => command !== undefined || path !== undefined;

export const listed = (patterns: string | readonly string[] = []): readonly string[] => [patterns].flat();

/** Whether a rule is about this tool, whatever the arguments. */
export function concerns({ tool: names, category, effect }: Rule, tool: ToolDefinition): boolean {
  return (
    (names === undefined || listed(names).some((pattern) => wildcard(pattern).test(tool.name))) &&
    (category === undefined || category === tool.category) &&
    (effect === undefined || (tool.effects ?? []).includes(effect))
  );
}

export function wildcard(pattern: string): RegExp {
  return new RegExp(`^${pattern.replace(/[^\w*]/g, '\\$&').replaceAll('*', '.*')}$`, 's');
}
