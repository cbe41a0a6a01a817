// The floors of docs/architecture.md: imports run downwards only, and siblings never import each other.
const only = (name, from, allowed) => ({
  name,
  severity: 'error',
  from: { path: from },
  to: { path: '^(console|cli|sdk|plugins|providers|kernel|kit|schemas)/', pathNot: allowed },
});

const KIT = 'kit/index\\.ts$';

module.exports = {
  forbidden: [
    only('schemas-stand-alone', '^schemas/', '^schemas/'),
    only('kit-is-over-schemas', '^kit/', '^(kit|schemas)/'),
    only(
      'kernel-knows-no-models',
      '^kernel/',
      '^(kernel/|kit/(define|errors|problems|suggest|validation|values|waiting)\\.|schemas/(errors|json-schema|kernel|log|manifest|plugin)\\.)',
    ),
    only('providers-keep-apart', '^providers/([^/]+)/', `^(${KIT}|providers/($1|shared)/)`),
    only('plugins-keep-apart', '^plugins/([^/]+)/([^/]+)/', `^(${KIT}|plugins/$1/($2|shared)/)`),
    only('lone-plugins-keep-apart', '^plugins/([^/]+)/[^/]+$', `^(${KIT}|plugins/$1/[^/]+$)`),
    {
      name: 'the-kit-goes-by-its-name',
      severity: 'error',
      from: { path: '^(plugins|providers)/' },
      to: { path: '^kit/', dependencyTypesNot: ['aliased'] },
    },
    only('sdk-is-below-cli', '^sdk/', '^(sdk|plugins|providers|kernel|kit|schemas)/'),
    only('cli-uses-the-sdk', '^cli/', '^(cli|sdk|plugins/agents/shared|kit|schemas)/'),
    only(
      'console-is-a-client',
      '^console/',
      `^(console/|${KIT}|plugins/agents/shared/|sdk/agents/(bus|channel|client|portable|remote)\\.ts$)`,
    ),
    { name: 'no-circles', severity: 'error', from: {}, to: { circular: true } },
    { name: 'no-unresolved', severity: 'error', from: {}, to: { couldNotResolve: true, path: '^\\.' } },
  ],
  options: {
    doNotFollow: { path: 'node_modules' },
    tsPreCompilationDeps: true,
    tsConfig: { fileName: 'tsconfig.json' },
  },
};
