import { definePlugin, flag, options, type Session } from 'toolpack-runtime/plugin';
import { McpBridge } from '../shared/bridge.js';
import { tapInstructions } from '../shared/instructions.js';

const slotOf = (session: Session): { bridge?: McpBridge } =>
  session.state<{ bridge?: McpBridge }>(
    'mcp.servers',
    () => ({}),
    ({ bridge }) => bridge?.close(),
  );

export default definePlugin({
  manifest: {
    name: 'session-mcp',
    version: '1.0.0',
    apiVersion: 1,
    description: 'Starts the MCP servers that a session has for itself',
    requires: { processes: '*', secrets: '*' },
    configSchema: options({ hasServers: flag('The config lists servers that a session may name') }),
  },
  setup(ctx, { hasServers }) {
    if (hasServers) ctx.tap('serverStart', async () => void (await import('../shared/open-link.js')));
    ctx.tap('runPrepare', async (settings, { session }) => {
      const servers = Object.entries(settings.mcpServers ?? {}).map(([name, server]) => ({ ...server, name }));
      if (servers.length === 0) return undefined;
      const slot = slotOf(session);
      // They get no stored tokens: whoever names a server here need not be the person who signed in.
      slot.bridge ??= new McpBridge(servers, {
        host: ctx.use('host'),
        processes: ctx.use('processes'),
        workspaceRoot: session.workspaceRoot,
        onProblem: ctx.log.error,
      });
      const { bridge } = slot;
      bridge.shareSecrets(ctx.use('secrets'));
      await session.state('mcp.started', () => bridge.start());
      return { ...settings, moreTools: () => [...(settings.moreTools?.() ?? []), ...bridge.tools] };
    });
    tapInstructions(ctx, ({ session }) => slotOf(session).bridge?.instructions ?? []);
  },
});
