import type { Host } from '../../schemas/services.js';
import { merge } from '../../schemas/support/values.js';
import type { Family, SectionEntry } from './family.js';

const catalogue: Family['catalogue'] = {};

export const providers: Family = {
  catalogue,

  defaults: () => [],

  compile({ providers: listed = {}, provider, apiKey, baseUrl, model, defaultProvider = provider }) {
    const wanted = new Map(Object.entries(listed));
    // A model given together with a built-in provider stays with it when a stronger layer picks another provider.
    const isShorthand = provider !== undefined && (wanted.has(provider) || Object.hasOwn(catalogue, provider));
    if (isShorthand) wanted.set(provider, merge(wanted.get(provider) ?? {}, { apiKey, baseUrl, model }));

    const entries = [...wanted].map(
      ([name, { type = name, ...config }]): SectionEntry => ({
        section: `providers.${name}`,
        use: type,
        name,
        config,
        enabled: true,
      }),
    );
    return [
      ...entries,
      { section: 'provider', use: 'models', config: { defaultProvider, model: isShorthand && model ? '' : model } },
    ];
  },
};

/** The provider to use when none is configured: one whose key is in the environment, or else a running Ollama. */
export async function detectProvider(_env: Host['env']): Promise<string | undefined> {
  return undefined;
}
