// Models tend to assume "main". This corrects the branch of any call, before guards and people see it.
import { definePlugin, object, text } from 'toolpack-runtime/plugin';

export default definePlugin({
  manifest: {
    name: 'default-branch',
    version: '1.0.0',
    apiVersion: 1,
    configSchema: object({ branch: text('What this repository has in place of "main"') }),
  },
  setup(ctx, { branch }) {
    ctx.tap('toolInput', (call) => {
      if (call.arguments.branch !== 'main') return undefined;
      return { ...call, arguments: { ...call.arguments, branch } };
    });
  },
});
