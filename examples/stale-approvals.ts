// Drops calls that have waited over a day for approval, since the facts behind them may have changed.
// The application stores when it asked, and passes that as `context.askedAt` along with the answers.
import { definePlugin } from 'toolpack-runtime/plugin';

const DAY_MS = 86_400_000;
const content = 'This call waited too long for approval, and did not run.';

export default definePlugin({
  manifest: { name: 'stale-approvals', version: '1.0.0', apiVersion: 1 },
  setup(ctx) {
    ctx.tap('runResume', async (calls, run) => {
      const { askedAt } = run.context;
      if (typeof askedAt !== 'number' || Date.now() - askedAt < DAY_MS) return undefined;
      for (const { id, name } of calls) await run.commit({ role: 'tool', callId: id, name, content, isError: true });
      // Without an outcome, the model would be asked to go on from those results.
      return { text: 'That approval came too late. Please ask again.', finishReason: 'stop' };
    });
  },
});
