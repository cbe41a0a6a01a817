import { definePlugin, options, type Plugin, type PluginContext, type Provider } from 'toolpack-runtime/plugin';
import { type Endpoint, openEndpoint } from './endpoint.js';
import { DEFAULT_MODELS } from './model-data.js';
import { factsOf, knownModels, priced } from './models.js';
import { providerSettings } from './settings.js';
import { checkTools } from './tool-check.js';
import { VENDORS, type VendorName } from './vendors.js';

/** The part of a provider that is particular to its API. */
export interface Api extends Pick<Provider, 'stream' | 'embed' | 'listModels' | 'defaultModel' | 'contextWindow'> {
  readonly parameterName?: RegExp;
}

/** The plugin that offers a vendor's API as a provider. */
export function providerPlugin(
  vendor: VendorName,
  apiOf: (endpoint: Endpoint, ctx: PluginContext) => Api,
  fields: typeof providerSettings = providerSettings,
): Plugin {
  return definePlugin({
    manifest: {
      name: vendor,
      version: '1.0.0',
      apiVersion: 1,
      kind: 'provider',
      description: `Models of ${VENDORS[vendor].displayName}`,
      requires: { secrets: '*' },
      configSchema: options(fields),
    },
    setup(ctx, settings) {
      const endpoint = openEndpoint(ctx, vendor, settings);
      ctx.add('providers', createProvider(endpoint, apiOf(endpoint, ctx)));
    },
  });
}

/** Completes an API with what all vendors share: defaults, model facts, prices and the check for a key. */
function createProvider({ name, vendor, settings, assertUsable }: Endpoint, api: Api): Provider {
  const { embed } = api;
  return {
    name,
    displayName: name === vendor ? VENDORS[vendor].displayName : name,
    type: 'built-in',
    maxTools: settings.maxTools ?? VENDORS[vendor].maxTools,
    assertUsable,
    async stream(request, reply, call) {
      assertUsable();
      const end = await api.stream({ ...request, maxTokens: request.maxTokens ?? settings.maxTokens }, reply, call);
      return { ...end, usage: priced(end.usage, factsOf(vendor, request.model)) };
    },
    embed:
      embed &&
      (async (request, call) => {
        assertUsable();
        return embed(request, call);
      }),
    defaultModel: (signal) => settings.model || DEFAULT_MODELS[vendor].chat || api.defaultModel?.(signal),
    contextWindow: (model, signal) =>
      settings.contextWindow ?? api.contextWindow?.(model, signal) ?? factsOf(vendor, model).context,
    listModels: api.listModels ?? (async () => knownModels(vendor)),
    checkTools: (tools) => checkTools(name, tools, api.parameterName),
  };
}
