import { definePlugin, merge } from 'toolpack-runtime/plugin';
import type { Authenticate } from '../../plugins/agents/shared/server.js';
import type { ToolpackConfig } from '../engine/config.js';
import { Engine } from '../engine/engine.js';
import { readProjectFile } from '../engine/layers.js';
import type { LocalConfig } from './types.js';

/** What any config is laid over, for agents in one process. */
export const AGENT_DEFAULTS: ToolpackConfig = {
  plugins: ['sessions', 'agents', 'turn-queue', 'session-mcp'],
  tools: { maxToolRounds: 50 },
  // A client that does not expect the question would wait, and a tenant must not approve the server's own addresses.
  security: { localhost: 'deny' },
};

/** And for a server. There, `mcpServers` lists what an image may name, and none runs for everyone. */
export const SERVER_DEFAULTS: ToolpackConfig = merge(AGENT_DEFAULTS, {
  plugins: [
    'sessions',
    { use: 'agents', config: { sealed: true } },
    'turn-queue',
    'session-mcp',
    { use: 'mcp', enabled: false },
    'server',
  ],
  security: { allowShell: false },
  server: { replayBytes: 64 * 1024 * 1024 },
});

const debugLog = definePlugin({
  manifest: { name: 'debug', version: '1.0.0', apiVersion: 1, description: 'Writes the log to stderr' },
  setup(ctx) {
    ctx.tap('log', ({ level, plugin, message }) => console.error(`[agentx] ${level} ${plugin}: ${message}`));
    ctx.tap('event', ({ type, runId }) => type.endsWith('_delta') || console.error(`[agentx] ${runId} ${type}`));
  },
});

/** Starts an engine with the agent plugins, on AgentX's options. */
export async function startAgents(
  given: LocalConfig,
  defaults: ToolpackConfig,
  authenticate?: Authenticate,
): Promise<Engine> {
  const { createDriver, customPlatform, debug, provider: named, apiKey, baseUrl, ...options } = given;
  const { model } = options;
  const account = { provider: named === 'google' ? 'gemini' : named, apiKey, baseUrl };
  const bringsProviders = options.providers ?? options.customProviders ?? options.plugins;
  if ((apiKey || baseUrl) && !bringsProviders) account.provider ??= 'anthropic';

  const plugins = [
    createDriver && { use: 'driver', config: { createDriver, provider: named, apiKey, baseUrl, model } },
    // A driver starts its own servers.
    createDriver && { use: 'session-mcp', enabled: false },
    customPlatform && { use: 'sessions', enabled: false },
    // Behind a function, because config is copied and a repository may be a plain object with state.
    customPlatform && { use: 'platform-sessions', config: { platform: () => customPlatform } },
    authenticate && { use: 'server', config: { authenticate } },
    debug && debugLog,
  ].filter((entry) => typeof entry === 'object');

  const { cwd = process.cwd(), configPath } = options;
  return Engine.start(
    { ...options, ...(!createDriver && account) },
    {
      label: 'the AgentX config',
      plugins,
      async readLayers(reader) {
        const file = await readProjectFile(reader, cwd, configPath);
        return [{ label: 'default', dir: cwd, config: defaults }, ...(file ? [file] : [])];
      },
      async finish(engine) {
        const { kernel } = engine;
        // A gateway of a cluster calls no model.
        if (createDriver || kernel.use('dispatcher').work) return;
        if (kernel.items('providers').size === 0)
          await kernel.plugins.load({ use: 'anthropic', config: { apiKey, baseUrl } });
        engine.assertUsable();
      },
    },
  );
}
