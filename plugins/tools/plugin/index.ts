import type { InferInput, PluginControl, PluginInfo, Run, ToolDefinition } from 'toolpack-runtime/plugin';
import { definePlugin, isolateSchema, object, options, text } from 'toolpack-runtime/plugin';
import { inCategory, tool } from '../shared/pack.js';

const name = text('As plugin.list shows it');

function pluginTools(isolate: InferInput<typeof isolateSchema> | undefined): ToolDefinition[] {
  const list = tool({
    name: 'plugin.list',
    description: 'List the loaded plugins, with their files and the tools that they add.',
    effects: ['shell'],
    parameters: object({}),
    execute: (_args, { run }) =>
      describe(
        controlOf(run)
          .list()
          .filter(({ state }) => state === 'active'),
      ),
  });

  const load = tool({
    name: 'plugin.load',
    description:
      'Load a TypeScript or JavaScript file of the workspace as a plugin. Its tools can be called in your next round. ' +
      'The simplest is one tool: export default { name, description, parameters /* JSON Schema */, ' +
      'async execute(args) { return "text" } }.',
    effects: ['shell'],
    parameters: object({ path: text('The file') }),
    async execute({ path }, { run, workspace }) {
      const use = await workspace.resolve(path);
      for (const plugin of controlOf(run).list()) if (plugin.source.startsWith(use)) mustBeAgents(plugin);
      return `Loaded ${describe(await controlOf(run).load({ use, isolate }))}`;
    },
  });

  const reload = tool({
    name: 'plugin.reload',
    description: 'Load a plugin again after its files were edited. If that fails, the old version stays.',
    effects: ['shell'],
    parameters: object({ name }),
    execute: async ({ name }, { run }) => `Reloaded ${describe([await controlOf(run, name).reload(name)])}`,
  });

  const unload = tool({
    name: 'plugin.unload',
    description: 'Unload a plugin that came from a file.',
    effects: ['shell'],
    parameters: object({ name }),
    async execute({ name }, { run }) {
      await controlOf(run, name).unload(name);
      return `Unloaded ${name}`;
    },
  });

  /** A model has no business with the runtime's own plugins, such as the policy that it runs under. */
  function controlOf(run: Run, target?: string): PluginControl {
    const { plugins } = run.use('kernel');
    const plugin = plugins.list().find(({ name, state }) => name === target && state === 'active');
    if (plugin?.files.length === 0)
      throw new Error(`"${target}" does not come from a file, so only the user can change it.`);
    if (plugin) mustBeAgents(plugin);
    return plugins;
  }

  /** The user's plugins have grants and settings of their own, which an edited copy would inherit. */
  function mustBeAgents({ name, isIsolated, origin }: PluginInfo): void {
    if (isolate && !(isIsolated && origin === 'plugins.load'))
      throw new Error(`"${name}" was loaded by the user, so only the user can change it.`);
  }

  return [list, load, reload, unload];
}

function describe(plugins: readonly PluginInfo[]): string {
  return plugins
    .map(
      ({ name, version, source, items: { tools } }) =>
        `${name} ${version} (${source})${tools ? `: ${tools.join(', ')}` : ''}`,
    )
    .join('\n');
}

export default definePlugin({
  manifest: {
    name: 'plugin-tools',
    version: '1.0.0',
    apiVersion: 1,
    description: 'Lets an agent load the tools that it writes',
    kind: 'tools',
    requires: { workspace: '*' },
    configSchema: options({ isolate: isolateSchema }),
  },
  setup(ctx, { isolate }) {
    // Loaded only by those who list it, and so shown like their own tools.
    for (const definition of inCategory('meta', pluginTools(isolate)))
      ctx.add('tools', { ...definition, core: undefined });
  },
});
