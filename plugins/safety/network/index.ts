import { definePlugin, type Network, options, type Run } from 'toolpack-runtime/plugin';
import { addressPolicy } from '../shared/address-policy.js';
import { admitting } from '../shared/lookup.js';
import type { HttpClient } from './http-client.js';
import { approvedLocalhost } from './localhost.js';
import { networkSettings } from './settings.js';

export default definePlugin({
  manifest: {
    name: 'network',
    version: '1.0.0',
    apiVersion: 1,
    description: 'Fetches URLs within limits, and keeps tools away from local and private addresses',
    configSchema: options(networkSettings),
  },
  setup(ctx, { allowedHosts, localhost = allowedHosts ? 'deny' : 'ask' }) {
    const admit = admitting(addressPolicy(allowedHosts ?? []));
    const approved = async (host: string, port: number, run?: Run): Promise<Network['admit'] | undefined> =>
      run && localhost === 'ask' ? approvedLocalhost(admit, host, port, run) : undefined;
    const clientFor = async (admitted: Network['admit']): Promise<HttpClient> =>
      new (await import('./http-client.js')).HttpClient(admitted);
    let shared: Promise<HttpClient> | undefined;
    ctx.defer(async () => (await shared)?.close());

    ctx.tap('serverStart', async () => {
      const tools = [...ctx.use('kernel').items('tools').values()];
      if (tools.some(({ effects }) => effects?.includes('network'))) await import('./http-client.js');
    });

    ctx.provide('network', {
      admit: async (host, port, run) => ((await approved(host, port, run)) ?? admit)(host, port),
      async fetch(url, fetchOptions = {}) {
        const { run } = fetchOptions;
        const parsed = URL.parse(url);
        const target = parsed && /^https?:/.test(parsed.protocol) ? parsed : undefined;
        const port = Number(target?.port) || (target?.protocol === 'https:' ? 443 : 80);
        const wider = target && (await approved(target.hostname, port, run));
        if (wider && run) {
          // Connections of its own, or another session could send requests over one that is kept alive.
          const close = async (client: Promise<HttpClient>): Promise<void> => (await client).close();
          return (
            await run.session.state(`network.client ${target.hostname}:${port}`, () => clientFor(wider), close)
          ).fetch(url, fetchOptions);
        }
        shared ??= clientFor(admit);
        return (await shared).fetch(url, fetchOptions);
      },
    });
  },
});
