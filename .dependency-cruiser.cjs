// The floors of docs/architecture.md: imports run downwards only, and siblings never import each other.
const only = (name, from, allowed) => ({
  name,
  severity: 'error',
  from: { path: from },
  to: { path: '^(console|cli|sdk|plugins|providers|kernel|schemas)/', pathNot: allowed },
});

module.exports = {
  forbidden: [
    only('schemas-stand-alone', '^schemas/', '^schemas/'),
    only('kernel-knows-no-models', '^kernel/', '^(kernel/|schemas/(support/|errors|json-schema|kernel|plugin))'),
    only('providers-keep-apart', '^providers/([^/]+)/', '^(schemas|providers/($1|shared))/'),
    only('tool-packs-keep-apart', '^plugins/tools/([^/]+)/', '^(schemas|plugins/tools/($1|shared))/'),
    only('plugins-keep-apart', '^plugins/(?!tools/)([^/]+)/', '^(schemas|plugins/$1)/'),
    only('sdk-is-below-cli', '^sdk/', '^(sdk|plugins|providers|kernel|schemas)/'),
    only('cli-uses-the-sdk', '^cli/', '^(cli|sdk|schemas)/'),
    only(
      'console-is-a-client',
      '^console/',
      '^(console/|schemas/|sdk/agents/(bus|channel|client|portable|remote)\\.ts$)',
    ),
    {
      name: 'no-cycles',
      severity: 'error',
      from: {},
      // Types vanish at run time. hosted.ts hands the package itself to plugins, lazily, and so must point back at it.
      to: { circular: true, viaOnly: { dependencyTypesNot: ['type-only'], pathNot: '^sdk/engine/hosted\\.ts$' } },
    },
    { name: 'no-unresolved', severity: 'error', from: {}, to: { couldNotResolve: true, path: '^\\.' } },
  ],
  options: {
    doNotFollow: { path: 'node_modules' },
    tsPreCompilationDeps: true,
    tsConfig: { fileName: 'tsconfig.json' },
  },
};
