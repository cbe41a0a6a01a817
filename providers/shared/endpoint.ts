import { AuthenticationError, fault, isRecord, type PluginContext } from 'toolpack-runtime/plugin';
import { Http } from './http.js';
import { MODELS } from './model-data.js';
import { ModelTable } from './models.js';
import type { ProviderSettings } from './settings.js';
import { openTransport, proxyFor } from './transport.js';
import { firstSet, headersIn, keyVariablesOf, ollamaUrl, ownKeyVariable, VENDORS, type VendorName } from './vendors.js';

/** Where one configured provider sends its requests, and with which key. */
export interface Endpoint {
  readonly name: string;
  readonly vendor: VendorName;
  readonly settings: ProviderSettings;
  readonly apiKey?: string;
  /** Without a final slash, and without its query, which `http` adds to each request. */
  readonly baseUrl: string;
  readonly isVendorHost: boolean;
  /** No proxy, fetch, query or headers of the user's own are needed to reach it. */
  readonly isDirect: boolean;
  readonly http: Http;
  readonly models: ModelTable;
  /** The vendor's own tools: `hostedTools`, and any that `extraBody` lists. */
  readonly hostedTools: readonly Readonly<Record<string, unknown>>[];
  assertUsable(): void;
}

export function openEndpoint(ctx: PluginContext, vendor: VendorName, settings: ProviderSettings): Endpoint {
  const { name } = ctx;
  const { env } = ctx.use('host');
  const { baseUrl: vendorUrl, baseUrlVariable = '', headersVariable = '' } = VENDORS[vendor];
  const given = settings.baseUrl?.trim() || firstSet(env, [baseUrlVariable]) || vendorUrl;
  const [, address = '', query = ''] = /^([^?#]*)\??([^#]*)/.exec(given) ?? [];
  const baseUrl = (vendor === 'ollama' ? ollamaUrl(address) : address).replace(/\/+$/, '');
  if (!/^https?:\/\//i.test(baseUrl) || !URL.canParse(baseUrl)) {
    const source = settings.baseUrl ? `providers.${name}.baseUrl` : baseUrlVariable;
    throw fault('CONFIG_INVALID', `${source} must be a URL that starts with http:// or https://, not "${address}".`);
  }
  const server = new URL(baseUrl);
  const isVendorHost = server.host === new URL(vendorUrl).host;

  // A second server that only speaks the vendor's protocol is not given the vendor's key.
  const getsVendorKey = name === vendor || isVendorHost || !settings.baseUrl;
  const variables = [ownKeyVariable(name), ...(getsVendorKey ? keyVariablesOf(vendor) : [])];
  const apiKey = settings.apiKey?.trim() || firstSet(env, variables);
  const secrets = ctx.use('secrets');
  secrets.add(apiKey);

  const inherited = getsVendorKey ? headersIn(env[headersVariable]) : [];
  const headers = [...inherited, ...Object.entries(settings.headers ?? {})].map(
    ([header, value]) => [header.toLowerCase(), value] as const,
  );
  const credentials = headers.filter(([header]) => /authorization|key|token/.test(header));
  for (const [, value] of credentials) secrets.add(value.replace(/^Bearer /i, ''));
  for (const [field, value] of new URLSearchParams(query)) if (/key|token|sig|code/i.test(field)) secrets.add(value);
  const open = (): ReturnType<typeof openTransport> => openTransport(server, env, settings.fetch);
  const http = new Http(
    name,
    open,
    (text) => secrets.redact(text),
    { headers: Object.fromEntries(headers), query },
    settings.idleTimeoutMs,
  );
  ctx.defer(() => http.close());

  const lacksKey = !apiKey && isVendorHost && vendor !== 'ollama' && credentials.length === 0;
  const assertUsable = (): void => {
    if (apiKey && /[^ -~]/.test(apiKey)) {
      const example = 'such as a curly quote or a line break. Copy it again.';
      throw new AuthenticationError(`The API key of "${name}" has a character that no key has, ${example}`);
    }
    if (!lacksKey) return;
    const advice = `Set ${VENDORS[vendor].keyVariables[0]}, or providers.${name}.apiKey.`;
    throw new AuthenticationError(`"${name}" has no API key. ${advice}`);
  };
  const isDirect = !settings.fetch && !settings.headers && !query && !proxyFor(server, env);
  const models = new ModelTable(MODELS[vendor], settings);
  const hostedTools = [settings.hostedTools, settings.extraBody?.tools].flat().filter(isRecord);
  return { name, vendor, settings, apiKey, baseUrl, isVendorHost, isDirect, http, models, hostedTools, assertUsable };
}
