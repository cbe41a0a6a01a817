import type { Run, ToolDefinition } from 'toolpack-runtime/plugin';
import { definePlugin, didYouMean, oncePer, options, STAGE } from 'toolpack-runtime/plugin';
import { askIfNeeded, askPerson, denialIn, givenAnswer, refuseToWait } from './ask.js';
import { type Decision, decide, switchedOff } from './decide.js';
import { effectSwitches, policySettings } from './settings.js';

export default definePlugin({
  manifest: {
    name: 'policy',
    version: '1.0.0',
    apiVersion: 1,
    description: 'Allows, denies or asks about each call, by rule and by effect',
    configSchema: options({ ...policySettings, ...effectSwitches }),
  },
  setup(ctx, config) {
    const byConfig = oncePer((tool: ToolDefinition) => decide(config, tool));
    const decisionOn = (tool: ToolDefinition, run: Run): Decision => {
      const { security, isSandboxed } = run.settings;
      const switched = switchedOff(security, tool);
      if (switched) return switched;
      if (run.parent) return decisionOn(tool, run.parent);
      return isSandboxed && tool.confinable ? decide(config, tool, true) : byConfig(tool);
    };

    // A misspelt rule leaves the real tool allowed. Only a warning, since tools can arrive later.
    ctx.tap('ready', () => {
      const tools = ctx.use('kernel').items('tools');
      const known = {
        tool: new Set(tools.keys()),
        category: new Set([...tools.values()].flatMap(({ category }) => category ?? [])),
      };
      for (const kind of ['tool', 'category'] as const) {
        for (const name of (config.rules ?? []).flatMap((rule) => rule[kind] ?? [])) {
          const hint = !name.includes('*') && !known[kind].has(name) && didYouMean(name, known[kind]);
          if (hint) ctx.log.warn(`policy.rules names "${name}", but there is no such ${kind}.${hint}`);
        }
      }
    });

    // Hidden rather than unpermitted, so that a model which calls one anyway hears which setting is in the way.
    ctx.tap('modelRequest', (request, run) => {
      const denied = new Set(
        run.tools.filter((tool) => decisionOn(tool, run).action === 'deny').map((tool) => tool.name),
      );
      return denied.size > 0 ? { ...request, tools: request.tools.filter(({ name }) => !denied.has(name)) } : undefined;
    });

    // Last, so that nobody is asked about a call that another guard would deny.
    ctx.tap(
      'toolGuard',
      (call, run) => {
        const { action, reason } = decisionOn(call.tool, run);
        if (action === 'deny') return { deny: reason };
        // A no holds even if the call would no longer be asked about.
        const answer = givenAnswer(call, run);
        if (answer !== undefined) return denialIn(answer);
        const asItActs = call.effects && { ...call.tool, effects: call.effects };
        if (action === 'ask' && !(asItActs && decisionOn(asItActs, run).action === 'allow'))
          return askPerson(call, run, reason);
        return call.tool.needsApproval ? askIfNeeded(call, run) : undefined;
      },
      { stage: STAGE.last },
    );

    ctx.tap('approvalAsk', (_request, run) => refuseToWait(run), { stage: Number.MIN_SAFE_INTEGER });
  },
});
