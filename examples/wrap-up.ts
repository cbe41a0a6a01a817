// Asks the model to come to an end once a run has made many calls. Unlike a limit, this lets it tidy up first.
import { definePlugin, integer, options, userEntry } from 'toolpack-runtime/plugin';

export default definePlugin({
  manifest: {
    name: 'wrap-up',
    version: '1.0.0',
    apiVersion: 1,
    configSchema: options({ calls: integer('After how many calls', { minimum: 1, default: 20 }) }),
  },
  setup(ctx, { calls }) {
    const made = new WeakMap<object, number>();
    ctx.tap('toolResult', (_result, run) => {
      made.set(run, (made.get(run) ?? 0) + 1);
      if (made.get(run) === calls) run.steer(userEntry('Finish what you are doing, and tell me what is left.'));
    });
  },
});
