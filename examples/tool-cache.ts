// Answers a call from memory when the session has made the same one before. Only the listed tools are cached.
import { definePlugin, list, object, type Run, type ToolAnswer, type ToolCall, text } from 'toolpack-runtime/plugin';

const cacheOf = (run: Run): Map<string, ToolAnswer> => run.session.state('tool-cache', () => new Map());
const keyOf = (call: ToolCall): string => JSON.stringify([call.name, call.arguments]);

export default definePlugin({
  manifest: {
    name: 'tool-cache',
    version: '1.0.0',
    apiVersion: 1,
    configSchema: object({ tools: list('The names of the tools', text('')) }),
  },
  setup(ctx, { tools }) {
    // Guards and approvals come before this hook, so a cached answer is never a way round them.
    ctx.tap('toolExecute', (call, run) => cacheOf(run).get(keyOf(call)));
    ctx.tap('toolResult', (result, run) => {
      const { name, content, images, isError } = result;
      if (tools.includes(name) && !isError) cacheOf(run).set(keyOf(result), { content, images });
    });
  },
});
