import type { Secrets } from 'toolpack-runtime/plugin';
import { isPlain } from '../../kit/values.js';
import type { Layer } from '../../sdk/engine/layers.js';
import { masked } from '../masking.js';

export interface Setting {
  readonly path: string;
  /** As it may be shown. */
  readonly value: string;
  readonly layer: Layer;
}

/** Their items add up over the layers, where any other array replaces a weaker one. */
const ADDING_UP = /^(plugins|policy\.rules|custom(Tools|Modes|Providers))$/;

/** The settings in force, each with the layer that it comes from. `layers` are weakest first. */
export function settingsOf(layers: readonly Layer[], secrets: Secrets): Setting[] {
  let settings: Setting[] = [];
  const add = (keys: readonly string[], value: unknown, layer: Layer): void => {
    const path = keys.join('.');
    if (value === undefined || (ADDING_UP.test(path) && Array.isArray(value) && value.length === 0)) return;
    if (isPlain(value) && Object.keys(value).length > 0) {
      for (const [key, field] of Object.entries(value)) add([...keys, key], field, layer);
      return;
    }
    // An empty section says nothing, but an empty entry in one, as of a provider, does.
    if (isPlain(value) && keys.length < 2) return;
    const replaces = (old: string): boolean => `${old}.`.startsWith(`${path}.`) || path.startsWith(`${old}.`);
    if (!ADDING_UP.test(path) && !isPlain(value)) settings = settings.filter((old) => !replaces(old.path));
    const shown = masked(value, keys);
    settings.push({ path, value: secrets.redact(typeof shown === 'string' ? shown : JSON.stringify(shown)), layer });
  };
  for (const layer of layers) {
    const { tools } = layer.config;
    add(
      [],
      { ...layer.config, $schema: undefined, tools: typeof tools === 'boolean' ? { enabled: tools } : tools },
      layer,
    );
  }
  return settings;
}
