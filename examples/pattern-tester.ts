// Tries a model's regular expression on another thread, where one that never ends can be stopped.
import { definePlugin, defineTool, object, text } from 'toolpack-runtime/plugin';

export default definePlugin({
  manifest: { name: 'pattern-tester', version: '1.0.0', apiVersion: 1, requires: { workers: '*' } },
  setup(ctx) {
    const worker = ctx.use('workers').open(new URL('./pattern-tester.worker.ts', import.meta.url));
    ctx.defer(() => worker.close());

    ctx.add(
      'tools',
      defineTool({
        name: 'pattern.test',
        description: 'List what a regular expression matches in a text.',
        effects: [],
        parameters: object({ pattern: text('A JavaScript regular expression'), sample: text('The text') }),
        execute: (input, { signal }) => worker.run<string[]>('matches', input, { timeoutMs: 3000, signal }),
      }),
    );
  },
});
