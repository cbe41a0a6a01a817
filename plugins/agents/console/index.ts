import { type Awaitable, definePlugin, SDKError } from 'toolpack-runtime/plugin';
import { ADMIN_PARAMS, type AdminName, type AdminParams, type AdminResults } from '../shared/admin.js';
import type { RpcCall } from '../shared/rpc.js';
import { Monitor } from './monitor.js';
import { servePage } from './page.js';
import { toolCaller } from './tool-caller.js';

export default definePlugin({
  manifest: {
    name: 'console',
    version: '1.0.0',
    apiVersion: 1,
    description: 'Serves the web console, and lets admins see and drive the runtime',
    requires: { agents: '*', server: '*', secrets: '*' },
  },
  setup(ctx) {
    const kernel = ctx.use('kernel');
    const monitor = new Monitor(ctx);

    function offer<Name extends AdminName>(
      name: Name,
      handle: (params: AdminParams<Name>, call: RpcCall) => Awaitable<AdminResults[Name]>,
    ): void {
      ctx.add('rpcMethods', {
        name,
        params: ADMIN_PARAMS[name],
        async handle(params, call) {
          if (call.grant.admin) return handle(params, call);
          throw new SDKError(`${name} needs a token with "admin": true (server.tokens).`, 'FORBIDDEN', 403);
        },
      });
    }

    ctx.tap('httpRequest', servePage);
    offer('admin.watch', (_params, { connection }) => monitor.watch(connection));
    offer('admin.callTool', toolCaller(ctx));
    offer('admin.tools', () => ({
      tools: [...kernel.items('tools').values()].map(({ name, description, parameters, category, effects }) => ({
        name,
        description,
        parameters,
        category,
        effects,
      })),
    }));
    offer('admin.reload', async ({ name }, { letOthersBegin }) => {
      letOthersBegin();
      await kernel.plugins.reload(name).catch(({ message, code }: SDKError) => {
        throw new SDKError(ctx.use('secrets').redact(message), code);
      });
      return { name };
    });
  },
});
