import { definePlugin, options, type Plugin, type PluginContext, type Provider } from 'toolpack-runtime/plugin';
import { type Endpoint, openEndpoint } from './endpoint.js';
import { DEFAULT_MODELS } from './model-data.js';
import { tapParameterNames } from './parameter-names.js';
import { PlainTextReader } from './plain-text.js';
import { providerSettings } from './settings.js';
import { checkTools } from './tool-check.js';
import { VENDORS, type VendorName } from './vendors.js';

/** The part of a provider that is particular to its API. */
export interface Api
  extends Pick<
    Provider,
    'stream' | 'embed' | 'listModels' | 'defaultModel' | 'contextWindow' | 'takesPdf' | 'defersTools'
  > {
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
      const api = apiOf(endpoint, ctx);
      ctx.add('providers', createProvider(endpoint, api));
      if (api.parameterName) tapParameterNames(ctx, endpoint.name, api.parameterName);
    },
  });
}

/** Completes an API with what all vendors share: defaults, model facts, prices and the check for a key. */
function createProvider(endpoint: Endpoint, api: Api): Provider {
  const { name, vendor, settings, models, hostedTools, assertUsable } = endpoint;
  const { embed } = api;
  const maxTools = settings.maxTools ?? VENDORS[vendor].maxTools;
  const parsesReplies = endpoint.isVendorHost && VENDORS[vendor].parsesReplies;
  return {
    name,
    displayName: name === vendor ? VENDORS[vendor].displayName : name,
    type: 'built-in',
    maxTools: maxTools && maxTools - hostedTools.length,
    assertUsable,
    async stream(given, reply, call) {
      assertUsable();
      const request = { ...given, maxTokens: given.maxTokens ?? settings.maxTokens };
      const reader = parsesReplies ? undefined : new PlainTextReader(reply, request, models.factsOf(request.model));
      const end = await api.stream(request, reader ?? reply, call);
      const finishReason = reader?.finish(end.finishReason) ?? end.finishReason;
      return { ...end, finishReason, usage: models.priced(request.model, end.usage) };
    },
    embed:
      embed &&
      (async (request, call) => {
        assertUsable();
        return embed(request, call);
      }),
    defaultModel: (signal) => settings.model || DEFAULT_MODELS[vendor].chat || api.defaultModel?.(signal),
    contextWindow: (model, signal) =>
      settings.contextWindow ?? api.contextWindow?.(model, signal) ?? models.factsOf(model).context,
    takesPdf: api.takesPdf && ((model) => models.factsOf(model).pdf ?? api.takesPdf?.(model) ?? false),
    defersTools: api.defersTools,
    listModels: api.listModels ?? (async () => models.list()),
    checkTools: (tools) => checkTools(name, tools),
  };
}
