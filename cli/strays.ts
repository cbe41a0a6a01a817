import { AsyncLocalStorage } from 'node:async_hooks';
import { sep } from 'node:path';
import { inspect } from 'node:util';
import type { Kernel, Plugin, PluginInfo, ToolDefinition } from 'toolpack-runtime/plugin';
import { definePlugin, oncePer } from 'toolpack-runtime/plugin';
import type { EngineSetup } from '../sdk/engine/engine.js';
import { EXIT } from './exit-codes.js';
import type { Terminal } from './terminal.js';

const isUsers = ({ source, origin, isIsolated }: PluginInfo): boolean =>
  source !== 'built-in' && origin !== 'default' && !isIsolated;

/** Logs the errors that nothing has caught, with the plugin that they came from, and lets the command carry on. */
export function catchStrays(terminal: Terminal): Required<Pick<EngineSetup, 'runAs'>> & { plugin: Plugin } {
  // The stack of a forgotten `await readFile()` names no file. Before Node 24 this slows promises, but only once it is used.
  const working = new AsyncLocalStorage<string>();
  let kernel: Kernel | undefined;

  const onStray = (error: unknown, isException: boolean): void => {
    const told = inspect(error);
    const plugin = authorOf(told, kernel?.plugins.list() ?? []) ?? working.getStore();
    if (isException && !plugin) {
      // The runtime's own state may now be anything.
      terminal.say(told, 'red');
      process.exit(EXIT.failed);
    }
    const message = `${plugin ? `"${plugin}"` : 'Something'} left ${isException ? 'an exception' : 'a rejection'} unhandled: ${told}`;
    if (!kernel?.plugins.list().length) terminal.say(message, 'red');
    else kernel.call('log', { level: 'error', plugin: plugin ?? 'strays', message });
  };
  process.on('uncaughtException', (error) => onStray(error, true));
  process.on('unhandledRejection', (error) => onStray(error, false));

  return {
    runAs: (plugin, work) => working.run(plugin, work),
    plugin: definePlugin({
      manifest: { name: 'strays', version: '1.0.0', apiVersion: 1, description: 'Notes whose tool is at work' },
      setup(ctx) {
        kernel = ctx.use('kernel');
        const ownerOf = oncePer(
          (tool: ToolDefinition) =>
            kernel?.plugins.list().find((plugin) => isUsers(plugin) && plugin.items.tools?.includes(tool.name))?.name,
        );
        ctx.tap(
          'toolExecute',
          (call) => {
            const owner = ownerOf(call.tool);
            return owner ? working.run(owner, call.execute) : undefined;
          },
          // Just before the tool would run anyway.
          { stage: Number.MAX_SAFE_INTEGER - 1 },
        );
      },
    }),
  };
}

/** The plugin of the innermost frame that lies in one. */
function authorOf(stack: string, plugins: readonly PluginInfo[]): string | undefined {
  const placesOf = ({ files, source }: PluginInfo): readonly string[] => [
    ...files,
    `node_modules${sep}${source}${sep}`,
  ];
  const frames = stack.split('\n').filter((line) => /^\s+at /.test(line));
  return frames.flatMap((frame) =>
    plugins.filter((plugin) => placesOf(plugin).some((place) => frame.includes(place))),
  )[0]?.name;
}
