import type { Effect, Infer, RunSettings, ToolDefinition } from 'toolpack-runtime/plugin';
import type { effectSwitches, policySettings } from './settings.js';

type Config = Infer<{ properties: typeof policySettings & typeof effectSwitches }>;
type Rule = NonNullable<Config['rules']>[number];

export interface Decision {
  readonly action: Rule['action'];
  /** Names the setting that decided. */
  readonly reason: string;
}

const SWITCHES: Partial<Record<Effect, keyof typeof effectSwitches>> = {
  shell: 'allowShell',
  network: 'allowNetwork',
  write: 'allowFileWrite',
};
const STRICTNESS = { allow: 0, ask: 1, deny: 2 };

export function switchedOff(switches: RunSettings['security'], tool: ToolDefinition): Decision | undefined {
  const name =
    switches && tool.effects?.map((effect) => SWITCHES[effect]).find((key) => key && switches[key] === false);
  return name && { action: 'deny', reason: `security.${name} is false.` };
}

/** A security switch beats every rule, and a rule beats the setting for an effect. */
export function decide(config: Config, tool: ToolDefinition, isConfined = false): Decision {
  const byRule = (config.rules ?? [])
    .filter((rule) => matches(rule, tool))
    .map(({ action, reason }) => ({ action, reason: reason ?? `A rule in policy.rules says "${action}".` }));
  const byEffect = (tool.effects ?? ['undeclared' as const]).map((declared) => {
    const isLifted =
      declared === 'shell' && isConfined && config.effects?.shell !== 'deny' && config.effects?.sandboxed;
    const effect = isLifted ? 'sandboxed' : declared;
    const action = config.effects?.[effect] ?? 'allow';
    return { action, reason: `policy.effects.${effect} is "${action}".` };
  });
  return (
    switchedOff(config, tool) ??
    strictest(byRule) ??
    strictest(byEffect) ?? { action: 'allow', reason: 'The tool has no effects.' }
  );
}

function strictest(decisions: readonly Decision[]): Decision | undefined {
  return decisions.toSorted((a, b) => STRICTNESS[b.action] - STRICTNESS[a.action])[0];
}

function matches({ tool: names, category, effect }: Rule, tool: ToolDefinition): boolean {
  return (
    (names === undefined || [names].flat().some((pattern) => wildcard(pattern).test(tool.name))) &&
    (category === undefined || category === tool.category) &&
    (effect === undefined || (tool.effects ?? []).includes(effect))
  );
}

function wildcard(pattern: string): RegExp {
  return new RegExp(`^${pattern.replace(/[^\w*]/g, '\\$&').replaceAll('*', '.*')}$`);
}
