import type { Effect, RunSettings, ToolDefinition } from 'toolpack-runtime/plugin';
import { type Config, concerns, isByArgument, type Part, type Rule } from './rules.js';
import type { effectSwitches } from './settings.js';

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
const ALLOWED: Decision = { action: 'allow', reason: '' };
const UNCLEAR: Decision = { action: 'ask', reason: 'The line is too complex to be checked against policy.rules.' };

export function switchedOff(switches: RunSettings['security'], tool: ToolDefinition): Decision | undefined {
  const name =
    switches && tool.effects?.map((effect) => SWITCHES[effect]).find((key) => key && switches[key] === false);
  return name && { action: 'deny', reason: `security.${name} is false.` };
}

/** A security switch beats every rule, and a rule beats the setting for an effect. */
export function decide(config: Config, tool: ToolDefinition, isConfined = false, part?: Part): Decision {
  const rules = (config.rules ?? []).filter((rule) => concerns(rule, tool));
  const byRule = rules
    .filter((rule) => !isByArgument(rule) || part?.fits(rule))
    .map(({ action, reason }) => ({ action, reason: reason ?? `A rule in policy.rules says "${action}".` }));
  const byEffect = (tool.effects ?? ['undeclared' as const]).map((declared): Decision => {
    const isLifted =
      declared === 'shell' && isConfined && config.effects?.shell !== 'deny' && config.effects?.sandboxed;
    const effect = isLifted ? 'sandboxed' : declared;
    const action = config.effects?.[effect] ?? 'allow';
    if (action === 'ask' && effect === 'write' && config.acceptEdits && part?.isEdit) return ALLOWED;
    return { action, reason: `policy.effects.${effect} is "${action}".` };
  });
  const decision = switchedOff(config, tool) ?? strictest(byRule) ?? strictest(byEffect) ?? ALLOWED;
  const mayHideCommand = part?.isUnclear && rules.some(({ command, action }) => command && action !== 'allow');
  return decision.action === 'allow' && mayHideCommand ? UNCLEAR : decision;
}

export function strictest<Each extends Decision>(decisions: readonly Each[]): Each | undefined {
  return decisions.toSorted((a, b) => STRICTNESS[b.action] - STRICTNESS[a.action])[0];
}
