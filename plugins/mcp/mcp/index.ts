import { definePlugin, mcpServersSchema, options, STAGE, within } from 'toolpack-runtime/plugin';
import { McpBridge } from '../shared/bridge.js';
import { mcpProjectSettings } from './settings.js';

/** Below the kernel's limit on set-up. A slower server goes on starting, and its tools arrive when it has. */
const PATIENCE_MS = 20_000;

export default definePlugin({
  manifest: {
    name: 'mcp',
    version: '1.0.0',
    apiVersion: 1,
    description: 'Brings the tools, resources and prompts of MCP servers',
    requires: { processes: '*', runs: '*', secrets: '*' },
    configSchema: options({ mcpServers: mcpServersSchema, ...mcpProjectSettings }),
  },
  setup(ctx, { mcpServers = {}, servers = [], ...settings }) {
    // An error, so that it becomes a process warning when nothing takes the log.
    const onProblem = (message: string): void => ctx.log.error(message);
    const named = Object.entries(mcpServers).map(([name, server]) => ({ ...server, name }));
    const bridge = new McpBridge([...named, ...servers], {
      ...settings,
      host: ctx.use('host'),
      processes: ctx.use('processes'),
      workspaceRoot: ctx.use('runs').workspaceRoot,
      usesStoredTokens: true,
      onProblem,
    });
    bridge.supply(ctx);
    ctx.defer(() => bridge.close());
    // Not during set-up, when the `processSpawn` taps of other plugins are not in place yet.
    const start = (): Promise<void> =>
      within(PATIENCE_MS, bridge.start()).catch(() =>
        onProblem('Some MCP servers are still starting. Their tools will be added when they have.'),
      );
    ctx.tap('ready', start, { stage: STAGE.first });
  },
});
