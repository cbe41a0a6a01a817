import type { Readable, Writable } from 'node:stream';
import { definePlugin, flag, options, STAGE } from 'toolpack-runtime/plugin';
import type { HostSession } from './host-session.js';

declare module 'toolpack-runtime/plugin' {
  interface Services {
    /** Speaks MCP over the two streams, until the host hangs up or the runtime stops. @internal */
    mcpServer: { serve(input: Readable, output: Writable): Promise<void> };
  }
}

export default definePlugin({
  // It requires nothing and asks the kernel at each call, so that no reload restarts it and cuts its host off.
  manifest: {
    name: 'mcp-server',
    version: '1.0.0',
    apiVersion: 1,
    description: 'Offers the loaded tools to an MCP host',
    configSchema: options({ askHost: flag("Put policy's questions to the host's user", { default: true }) }),
  },
  setup(ctx, { askHost }) {
    const hosts = new Set<HostSession>();
    ctx.tap('pluginChanged', () => {
      for (const host of hosts) host.announceChanges();
    });
    if (askHost) {
      ctx.tap('approvalAsk', (request, run) => [...hosts].find((host) => host.owns(run))?.ask(request, run.signal), {
        stage: STAGE.late,
      });
    }
    ctx.provide('mcpServer', {
      async serve(input, output) {
        const { HostSession } = await import('./host-session.js');
        const host = new HostSession(ctx.use('kernel'));
        hosts.add(host);
        await host.serve(input, output, ctx.signal).finally(() => hosts.delete(host));
      },
    });
  },
});
