import type { RunSettings, TokenUsage } from 'toolpack-runtime/plugin';
import { definePlugin, fault, lineageOf, options, STAGE } from 'toolpack-runtime/plugin';
import { goesInCircles } from './circles.js';
import { limitsSettings } from './settings.js';

export default definePlugin({
  manifest: {
    name: 'limits',
    version: '1.0.0',
    apiVersion: 1,
    description: 'Stops a run that has spent its budget or goes round in circles',
    configSchema: options(limitsSettings),
  },
  setup(ctx, { budget, maxRepeats }) {
    ctx.tap(
      'modelRequest',
      (_request, run) => {
        for (const { usage, settings, parent } of lineageOf(run))
          assertWithin(settings.budget ?? (parent ? undefined : budget), usage);
      },
      { stage: STAGE.first },
    );

    // Runs once a round, when the round before it is complete.
    ctx.tap('toolsPermit', (_tools, run) => {
      if (maxRepeats > 0 && goesInCircles(run.entries, maxRepeats)) run.configure({ limitReached: 'maxRepeats' });
    });
  },
});

function assertWithin({ tokens, cost }: RunSettings['budget'] = {}, usage: TokenUsage): void {
  const used = usage.inputTokens + usage.outputTokens;
  if (tokens !== undefined && used >= tokens)
    throw fault('BUDGET_EXCEEDED', `The run has used ${used} tokens, and budget.tokens is ${tokens}.`);
  if (cost === undefined) return;
  if (usage.cost === undefined) {
    throw fault(
      'BUDGET_UNENFORCEABLE',
      "budget.cost cannot be kept, because the model's price is unknown. Use budget.tokens.",
    );
  }
  if (usage.cost >= cost)
    throw fault('BUDGET_EXCEEDED', `The run has cost $${usage.cost.toFixed(4)}, and budget.cost is ${cost}.`);
}
