import { definePlugin, options } from 'toolpack-runtime/plugin';
import { addressPolicy } from './address-policy.js';
import type { HttpClient } from './http-client.js';
import { admitting } from './lookup.js';
import { networkSettings } from './settings.js';

export default definePlugin({
  manifest: {
    name: 'network',
    version: '1.0.0',
    apiVersion: 1,
    description: 'Fetches URLs within limits, and keeps tools away from local and private addresses',
    configSchema: options(networkSettings),
  },
  setup(ctx, { allowedHosts = [] }) {
    const admit = admitting(addressPolicy(allowedHosts));
    let client: Promise<HttpClient> | undefined;
    ctx.provide('network', {
      admit,
      async fetch(url, fetchOptions) {
        client ??= import('./http-client.js').then(({ HttpClient }) => new HttpClient(admit));
        return (await client).fetch(url, fetchOptions);
      },
    });
    ctx.defer(async () => (await client)?.close());
  },
});
