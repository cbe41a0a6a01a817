import { definePlugin, defineTool, integer, object, type ToolDefinition, text, typed } from 'toolpack-runtime/plugin';
import { MemoryFeed } from '../shared/memory-feed.js';
import type { AgentXPlatform } from '../shared/platform.js';
import { replaySettings } from '../shared/settings.js';
import { PlatformStore } from './store.js';

const required = ['containerRepository', 'imageRepository', 'sessionRepository'];

/** Takes the place of the SQLite store, by having its name. */
export default definePlugin({
  manifest: {
    name: 'sessions',
    version: '1.0.0',
    apiVersion: 1,
    description: "Keeps containers, images and messages in a custom platform's repositories",
    configSchema: object(
      { platform: typed<() => AgentXPlatform>('A function that returns the customPlatform option of createAgentX') },
      replaySettings,
    ),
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
