import type { AgentXPlatform } from '../../schemas/agents/platform.js';
import { replaySettings } from '../../schemas/config/agents.js';
import { integer, object, text, typed } from '../../schemas/json-schema.js';
import { BUILT_IN, definePlugin } from '../../schemas/plugin.js';
import { defineTool, type ToolDefinition } from '../../schemas/tools.js';
import { MemoryFeed } from './memory-feed.js';
import { PlatformStore } from './platform-store.js';

const required = ['containerRepository', 'imageRepository', 'sessionRepository'];

/** Takes the place of the SQLite store, by having its name. */
export default definePlugin({
  manifest: {
    ...BUILT_IN,
    name: 'sessions',
    description: "Keeps containers, images and messages in a custom platform's repositories",
    configSchema: object({ platform: typed<() => AgentXPlatform>('') }, replaySettings),
  },
  async setup(ctx, config) {
    const platform = config.platform();
    const missing = required.find((name) => !Reflect.get(platform, name));
    if (missing) throw new TypeError(`"customPlatform" has no "${missing}".`);
    ctx.provide('store', await new PlatformStore(platform, new MemoryFeed(config.replayBytes)).load());
    if (platform.bashProvider) ctx.add('tools', bashTool(platform.bashProvider));
  },
});

function bashTool(provider: NonNullable<AgentXPlatform['bashProvider']>): ToolDefinition {
  return defineTool({
    name: 'bash',
    category: 'execution',
    description: 'Run a shell command in the workspace, and get its output and exit code.',
    effects: ['shell'],
    parameters: object({ command: text('') }, { timeout: integer('In milliseconds', { minimum: 1 }) }),
    execute: ({ command, timeout }, { workspaceRoot }) => provider.execute(command, { cwd: workspaceRoot, timeout }),
  });
}
