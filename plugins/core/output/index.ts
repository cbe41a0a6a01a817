import { definePlugin } from 'toolpack-runtime/plugin';

export default definePlugin({
  manifest: {
    name: 'output',
    version: '1.0.0',
    apiVersion: 1,
    description: "Holds a run's answer to a schema, and sends a wrong one back",
  },
  // A service rather than taps, so that a run without a schema never meets it.
  setup(ctx) {
    ctx.provide('output', { perform: async (run, schema) => (await import('./answer.js')).answer(run, schema) });
  },
});
