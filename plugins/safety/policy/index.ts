import type { Awaitable, Denial, GuardedCall, Run } from 'toolpack-runtime/plugin';
import { definePlugin, didYouMean, options, STAGE } from 'toolpack-runtime/plugin';
import { askIfNeeded, askPerson, denialIn, givenAnswer, refuseToWait } from './ask.js';
import { Judge, type Verdict } from './judge.js';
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
    const judge = new Judge(config);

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
      const denied = new Set(run.tools.filter((tool) => judge.deniesAll(tool, run)).map((tool) => tool.name));
      return denied.size > 0 ? { ...request, tools: request.tools.filter(({ name }) => !denied.has(name)) } : undefined;
    });

    // Last, so that nobody is asked about a call that another guard would deny.
    ctx.tap(
      'toolGuard',
      (call, run) => {
        const verdict = judge.atOnce(call, run);
        return verdict
          ? enforce(verdict, call, run)
          : judge.byParts(call, run).then((late) => enforce(late, call, run));
      },
      { stage: STAGE.last },
    );

    ctx.tap('approvalAsk', (_request, run) => refuseToWait(run), { stage: Number.MIN_SAFE_INTEGER });
  },
});

function enforce({ action, reason, always }: Verdict, call: GuardedCall, run: Run): Awaitable<Denial | undefined> {
  if (action === 'deny') return { deny: reason };
  // A no holds even if the call would no longer be asked about.
  const answer = givenAnswer(call, run);
  if (answer !== undefined) return denialIn(answer);
  if (action === 'ask') return askPerson({ ...call, ...(always && { always }) }, run, reason);
  return call.tool.needsApproval ? askIfNeeded(call, run) : undefined;
}
