import { type Host, merge } from 'toolpack-runtime/plugin';
import { firstSet, keyVariablesOf, ollamaUrl, VENDORS, type VendorName } from '../../providers/shared/vendors.js';
import type { Family, SectionEntry } from './family.js';

const VENDOR_NAMES = Object.keys(VENDORS) as VendorName[];

const vendorPlugins: Family['catalogue'] = Object.fromEntries(
  VENDOR_NAMES.map((name) => [name, async () => ({ default: (await import('./provider-plugins.js'))[name] })]),
);

/** The plugin that a provider's name stands for. `ollama-llama3` is Ollama with that model. */
function typeOf(name: string): string {
  const lower = name.toLowerCase();
  if (lower.startsWith('ollama-')) return 'ollama';
  return Object.hasOwn(VENDORS, lower) ? lower : name;
}

export const isVendor = (name: string): boolean => Object.hasOwn(VENDORS, typeOf(name));

export const providers: Family = {
  catalogue: { ...vendorPlugins, retry: () => import('../../plugins/core/retry/index.js') },

  defaults: () => ['retry'],

  compile({ providers: listed = {}, provider, apiKey, baseUrl, model, retry, defaultProvider = provider }) {
    const wanted = new Map(Object.entries(listed));
    // A model given together with a built-in provider stays with it when a stronger layer picks another provider.
    const isShorthand = provider !== undefined && (wanted.has(provider) || isVendor(provider));
    if (isShorthand) wanted.set(provider, merge(wanted.get(provider) ?? {}, { apiKey, baseUrl, model }));

    const entries = [...wanted].map(
      ([name, { type = typeOf(name), ...config }]): SectionEntry => ({
        section: `providers.${name}`,
        use: Object.hasOwn(VENDORS, type.toLowerCase()) ? type.toLowerCase() : type,
        // Without a name of its own, it also stands for a plugin that has replaced the built-in one.
        name: name === type ? undefined : name,
        config,
        enabled: true,
      }),
    );
    return [
      ...entries,
      { section: 'provider', use: 'models', config: { defaultProvider, model: isShorthand && model ? '' : model } },
      { section: 'retry', use: 'retry', config: { ...retry } },
    ];
  },
};

const OLLAMA_PROBE_MS = 1500;

/** The provider to use when none is configured: one whose key is in the environment, or else a running Ollama. */
export async function detectProvider(env: Host['env']): Promise<string | undefined> {
  const hosted = VENDOR_NAMES.filter((vendor) => vendor !== 'ollama');
  const withKey = hosted.find((vendor) => firstSet(env, keyVariablesOf(vendor)));
  if (withKey) return withKey;
  const server = ollamaUrl(firstSet(env, ['OLLAMA_HOST']) ?? VENDORS.ollama.baseUrl).replace(/\/+$/, '');
  try {
    const response = await fetch(`${server}/api/tags`, { signal: AbortSignal.timeout(OLLAMA_PROBE_MS) });
    // An Ollama without models can answer nothing.
    return ((await response.json()) as { models: unknown[] }).models.length > 0 ? 'ollama' : undefined;
  } catch {
    return undefined;
  }
}
