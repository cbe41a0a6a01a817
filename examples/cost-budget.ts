// Stops calling models once a session has spent its money. The total lives in the session, so a reload keeps it.
import { definePlugin, type Run, SDKError } from 'toolpack-runtime/plugin';

const ledgerOf = (run: Run): { dollars: number } => run.session.state('cost-budget', () => ({ dollars: 0 }));

export default definePlugin({
  manifest: {
    name: 'cost-budget',
    version: '1.0.0',
    apiVersion: 1,
    configSchema: { type: 'object', properties: { dollars: { type: 'number', minimum: 0 } }, required: ['dollars'] },
  },
  setup(ctx, config) {
    ctx.tap('modelRequest', (_request, run) => {
      if (ledgerOf(run).dollars >= config.dollars)
        throw new SDKError(`The $${config.dollars} are spent.`, 'OVER_BUDGET');
    });
    ctx.tap('modelResponse', ({ usage, entry }, run) => {
      if (usage.cost === undefined)
        ctx.log.warn(`The price of ${entry.model} is unknown, so this call is not counted.`);
      ledgerOf(run).dollars += usage.cost ?? 0;
    });
  },
});
