import { isRecord, type McpServerConfig } from 'toolpack-runtime/plugin';

/** An entry as another host writes it, in this runtime's words. Where both are given, this runtime's win. */
export function fromPastedEntry(entry: McpServerConfig): McpServerConfig {
  const other: Record<string, unknown> = entry;
  const { timeout } = entry;
  const [command, ...firstArgs] = [entry.command].flat();
  const isSse = [entry.type, other.transportType, other.transport].some((name) => /^sse$/i.test(String(name)));
  return {
    ...entry,
    command,
    args: [...firstArgs, ...(entry.args ?? [])].map(String),
    env: { ...(fieldsOf(other.environment) as McpServerConfig['env']), ...entry.env },
    url: entry.url ?? stringsOf([other.httpUrl, other.serverUrl])?.[0],
    type: isSse ? 'sse' : entry.type,
    disabled: entry.disabled || other.enabled === false || other.isActive === false,
    requestTimeoutMs: entry.requestTimeoutMs ?? (timeout ? timeout * (timeout < 1000 ? 1000 : 1) : undefined),
    includeTools: entry.includeTools ?? (stringsOf(other.tools)?.includes('*') ? undefined : stringsOf(other.tools)),
    excludeTools: entry.excludeTools ?? stringsOf(other.disabledTools),
    oauth: entry.oauth ?? cursorOAuth(fieldsOf(other.auth)),
  };
}

function cursorOAuth({ CLIENT_ID, CLIENT_SECRET, scopes }: Record<string, unknown>): McpServerConfig['oauth'] {
  if (typeof CLIENT_ID !== 'string') return undefined;
  return { clientId: CLIENT_ID, clientSecret: stringsOf([CLIENT_SECRET])?.[0], scopes: stringsOf(scopes) };
}

const fieldsOf = (value: unknown): Record<string, unknown> => (isRecord(value) ? value : {});

const stringsOf = (value: unknown): string[] | undefined =>
  Array.isArray(value) && value.every((item) => !isRecord(item))
    ? value.filter((item) => typeof item === 'string')
    : undefined;
