import { definePlugin } from 'toolpack-runtime/plugin';
import { McpBridge } from '../shared/bridge.js';

export default definePlugin({
  manifest: {
    name: 'session-mcp',
    version: '1.0.0',
    apiVersion: 1,
    description: 'Starts the MCP servers that a session has for itself',
    requires: { processes: '*', secrets: '*' },
  },
  setup(ctx) {
    ctx.tap('runPrepare', async (settings, { session }) => {
      const servers = Object.entries(settings.mcpServers ?? {}).map(([name, server]) => ({ ...server, name }));
      if (servers.length === 0) return undefined;
      const bridge = session.state(
        'mcp.servers',
        () =>
          new McpBridge(servers, { host: ctx.use('host'), processes: ctx.use('processes'), onProblem: ctx.log.error }),
        (started) => started.close(),
      );
      for (const secret of bridge.connections.flatMap(({ secrets }) => secrets)) ctx.use('secrets').add(secret);
      await session.state('mcp.started', () => bridge.start());
      return { ...settings, moreTools: () => [...(settings.moreTools?.() ?? []), ...bridge.tools] };
    });
  },
});
