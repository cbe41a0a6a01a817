// Gives visitors who have not signed in a cheaper model, and only the tools that change nothing.
import { definePlugin, object, type ToolDefinition, text } from 'toolpack-runtime/plugin';

// A tool that declares no effects could do anything, so it does not count.
const onlyReads = ({ effects }: ToolDefinition): boolean => effects?.every((effect) => effect === 'read') ?? false;

export default definePlugin({
  manifest: {
    name: 'guest-limits',
    version: '1.0.0',
    apiVersion: 1,
    configSchema: object({ model: text('The model that guests get') }),
  },
  setup(ctx, { model }) {
    ctx.tap('runPrepare', (settings, run) => (run.context.userId ? undefined : { ...settings, model }));
    ctx.tap('toolsPermit', (tools, run) => (run.context.userId ? undefined : tools.filter(onlyReads)));
  },
});
