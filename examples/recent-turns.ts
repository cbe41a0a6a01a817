// Sends the model only the last few turns. The conversation itself stays whole.
import { definePlugin, integer, options } from 'toolpack-runtime/plugin';

export default definePlugin({
  manifest: {
    name: 'recent-turns',
    version: '1.0.0',
    apiVersion: 1,
    configSchema: options({ turns: integer('How many to send', { minimum: 1, default: 10 }) }),
  },
  setup(ctx, { turns }) {
    ctx.tap('history', (entries) => {
      // Cutting at a user's message never parts a call from its result.
      const start = entries.flatMap(({ role }, index) => (role === 'user' ? index : [])).at(-turns) ?? 0;
      return entries.filter(({ role }, index) => role === 'system' || index >= start);
    });
  },
});
