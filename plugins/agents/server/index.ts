import { definePlugin, expandVariables, type ToolDefinition } from 'toolpack-runtime/plugin';
import type { Gateway } from '../shared/server.js';
import { authenticate } from './access.js';
import { type Config, configSchema } from './settings.js';

type OwnGateway = Gateway & { readonly config: Config };

/** The compiler follows imports and configs out of the workspace, and its answers quote what it found there. */
const COMPILER_TOOLS: readonly string[] = [
  'coding.get_diagnostics',
  'coding.go_to_definition',
  'coding.find_references',
  'coding.get_call_hierarchy',
  'coding.refactor_rename',
  'coding.extract_function',
];

/** A repository's own config can make git run any program, and the server's environment is no tenant's business. */
const isAsGoodAsShell = ({ name }: ToolDefinition): boolean =>
  name.startsWith('git.') || name === 'system.env' || COMPILER_TOOLS.includes(name);

const PAST_THE_SANDBOX: readonly string[] = ['system.env', 'exec.run_outside_sandbox'];

export default definePlugin({
  manifest: {
    name: 'server',
    version: '1.0.0',
    apiVersion: 1,
    description: 'Serves the agents over WebSocket, each client within its own containers',
    requires: { agents: '*', secrets: '*' },
    configSchema,
  },
  setup(ctx, given) {
    const kernel = ctx.use('kernel');
    const hasTokens = given.tokens.length > 0;
    const tokens = given.tokens.map((entry) => ({
      ...entry,
      token: expandVariables(entry.token, ctx.use('host').env),
    }));
    if (!hasTokens && given.fallbackToken) tokens.push({ token: given.fallbackToken, containers: '*', admin: true });
    if (tokens.some(({ token }) => !token)) throw new Error('A token in "server.tokens" is empty.');
    const odd = given.allowedOrigins.find((origin) => (URL.parse(origin)?.origin ?? 'null') === 'null');
    if (odd !== undefined) throw new Error(`"${odd}" in "server.allowedOrigins" is not like https://example.com.`);
    for (const { token } of tokens) ctx.use('secrets').add(token);

    const config = { ...given, tokens };
    const gateway: OwnGateway = {
      config,
      hasTokens,
      authenticate: (credentials) => authenticate(config, credentials),
      async open(attachment = {}) {
        const { SocketListener } = await import('./listener.js');
        await kernel.call('serverStart', undefined);
        const newest = (): OwnGateway => kernel.use('gateway') as OwnGateway;
        return new SocketListener(kernel, ctx.log, () => newest().config, attachment);
      },
    };
    ctx.provide('gateway', gateway);
    ctx.tap('toolsPermit', (tools, { settings }) => {
      if (!config.allowShell) return tools.filter((tool) => !isAsGoodAsShell(tool));
      return settings.isSandboxed ? tools.filter(({ name }) => !PAST_THE_SANDBOX.includes(name)) : undefined;
    });
  },
});
