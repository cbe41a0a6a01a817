// Runs every shell command under `nice`, so that an agent's builds do not slow the machine down.
import { definePlugin } from 'toolpack-runtime/plugin';

export default definePlugin({
  manifest: { name: 'low-priority', version: '1.0.0', apiVersion: 1 },
  setup(ctx) {
    ctx.tap('processSpawn', (launch) => {
      if (launch.purpose !== 'shell') return undefined;
      return { ...launch, command: 'nice', args: ['-n', '19', launch.command, ...launch.args] };
    });
  },
});
