import type { Secrets } from '../../schemas/services.js';
import { isPlain } from '../../schemas/support/values.js';
import type { Layer } from '../../sdk/engine/layers.js';

export interface Setting {
  readonly path: string;
  /** As it may be shown. */
  readonly value: string;
  readonly layer: Layer;
}

const SECRET_NAME = /key|token|passw|pwd|secret|auth|credential|cookie/i;
/** Everything inside these is masked. It is narrower, so that a server called "keycloak" still shows its command. */
const SECRET_SECTION = /^(env|headers|auth)$|(key|token|secret|credential|cookie)s$/i;
/** Their items add up over the layers, where any other array replaces a weaker one. */
const ADDING_UP = /^(plugins|policy\.rules|custom(Tools|Modes|Providers))$/;
const MASK = '***';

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
    const shown = masked(value, hides(keys.at(-1) ?? '', value) || keys.some((key) => SECRET_SECTION.test(key)));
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

const hides = (key: string, value: unknown): boolean =>
  SECRET_SECTION.test(key) || (!isPlain(value) && SECRET_NAME.test(key));

function masked(value: unknown, isSecret: boolean): unknown {
  if (typeof value === 'string') return isSecret ? MASK : maskedText(value);
  if (Array.isArray(value)) {
    const followsFlag = (at: number): boolean =>
      /^-[\w-]+$/.test(String(value[at - 1])) && SECRET_NAME.test(value[at - 1]);
    return value.map((item, at) => masked(item, isSecret || followsFlag(at)));
  }
  if (isPlain(value))
    return Object.fromEntries(
      Object.entries(value).map(([key, field]) => [key, masked(field, isSecret || hides(key, field))]),
    );
  return value === null || ['number', 'boolean', 'undefined'].includes(typeof value) ? value : '(code)';
}

/** Keys also travel in addresses, connection strings and arguments. */
function maskedText(text: string): string {
  return text
    .replace(/\/\/[^/\s]*@/g, `//${MASK}@`)
    .replace(/\b(Bearer|Basic) \S+/g, `$1 ${MASK}`)
    .replace(/([\w-]{1,64})(=|: )[^&;\s]+/g, (pair, name, sign) =>
      SECRET_NAME.test(name) ? name + sign + MASK : pair,
    );
}
