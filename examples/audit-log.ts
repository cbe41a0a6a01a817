// Appends every tool call, with its outcome, to a file of JSON lines.
import { open } from 'node:fs/promises';
import { resolve } from 'node:path';
import { definePlugin } from 'toolpack-runtime/plugin';

export default definePlugin({
  manifest: {
    name: 'audit-log',
    version: '1.0.0',
    apiVersion: 1,
    configSchema: { type: 'object', properties: { file: { type: 'string', default: 'audit.jsonl' } } },
  },
  async setup(ctx, config) {
    const file = await open(resolve(ctx.use('host').cwd, config.file), 'a');
    ctx.defer(() => file.close());

    // The run waits for this tap, so the model never sees a result that is not on record.
    ctx.tap('toolResult', async ({ name, arguments: args, failure }, run) => {
      await file.appendFile(`${JSON.stringify({ run: run.id, tool: name, args, outcome: failure ?? 'ok' })}\n`);
    });
  },
});
