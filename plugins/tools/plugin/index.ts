import { object, type PluginControl, type PluginInfo, type Run, text } from 'toolpack-runtime/plugin';
import { pack, tool } from '../shared/pack.js';

const name = text('As plugin.list shows it');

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
    return `Loaded ${describe(await controlOf(run).load(await workspace.resolve(path)))}`;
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
  if (
    plugins.list().some((plugin) => plugin.name === target && plugin.state === 'active' && plugin.files.length === 0)
  ) {
    throw new Error(`"${target}" does not come from a file, so only the user can change it.`);
  }
  return plugins;
}

function describe(plugins: readonly PluginInfo[]): string {
  return plugins
    .map(
      ({ name, version, source, items: { tools } }) =>
        `${name} ${version} (${source})${tools ? `: ${tools.join(', ')}` : ''}`,
    )
    .join('\n');
}

export default pack({
  name: 'plugin-tools',
  description: 'Lets an agent load the tools that it writes',
  category: 'meta',
  requires: { workspace: '*' },
  isOptional: true,
  tools: [list, load, reload, unload],
});
