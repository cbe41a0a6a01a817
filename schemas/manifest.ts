import { choice, type Infer, type JsonSchema, object, record, strings, text, typed } from './json-schema.js';

export const manifestSchema = object(
  {
    name: text('Unique among the loaded plugins', { pattern: '^[@\\w][\\w./:@ -]*$' }),
    version: text('A semver version'),
    apiVersion: { const: 1 },
  },
  {
    description: text('One line on what the plugin does'),
    kind: text('What a shorthand plugin is, such as "tools". It can only replace a plugin of the same kind'),
    requires: record('Plugins that must be loaded first, each with a semver range', text('')),
    packages: record('npm packages that must be installed, each with a semver range', text('')),
    configSchema: typed<JsonSchema>("The JSON Schema of the plugin's config", { type: 'object' }),
    hooks: record('Hooks that the plugin declares', choice('', ['series', 'waterfall', 'bail', 'notify'])),
    collections: strings,
  },
);

export type Manifest = Infer<typeof manifestSchema>;
