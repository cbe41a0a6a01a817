import { definePlugin } from 'toolpack-runtime/plugin';
import { startProcess } from './start.js';

export default definePlugin({
  manifest: { name: 'processes', version: '1.1.0', apiVersion: 1, description: 'Starts child processes' },
  setup(ctx) {
    ctx.provide('processes', {
      async spawn(wanted, { run, ...options } = {}) {
        const launch = await (run ?? ctx).call('processSpawn', wanted);
        return startProcess(launch, options);
      },
    });
  },
});
