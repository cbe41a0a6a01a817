// Sets the tone of what a person will read, and leaves plans, summaries and sub-agents alone.
import { definePlugin } from 'toolpack-runtime/plugin';

export default definePlugin({
  manifest: { name: 'house-style', version: '1.0.0', apiVersion: 1 },
  setup(ctx) {
    ctx.tap('modelRequest', (request, run) => {
      if (run.purpose !== 'request' && run.purpose !== 'step') return undefined;
      return { ...request, system: `${request.system}\n\nWrite in British English.` };
    });
  },
});
