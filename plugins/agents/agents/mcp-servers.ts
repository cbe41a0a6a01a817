import { isDeepStrictEqual } from 'node:util';
import { didYouMean, SDKError } from 'toolpack-runtime/plugin';
import type { ImageRecord } from '../shared/records.js';
import type { Config } from './settings.js';

type Servers = NonNullable<ImageRecord['mcpServers']>;

/** How to start an image's MCP servers. Throws if it has one that it may not have. */
export function mcpServersOf(wanted: Servers = {}, { mcpServers: listed = {}, sealed }: Config): Servers {
  const resolved = Object.entries(wanted).map(([name, given]) => {
    const own = Object.hasOwn(listed, name) ? listed[name] : undefined;
    if (!sealed && ['command', 'url', 'httpUrl', 'serverUrl'].some((key) => Reflect.get(given, key)))
      return [name, given];
    const fits = Object.entries(given).every(([key, value]) => isDeepStrictEqual(value, Reflect.get(own ?? {}, key)));
    if (own && fits) return [name, own];
    const problem = own
      ? `The MCP server "${name}" can only be named, not changed. Give it as {}.`
      : `The config's "mcpServers" does not list "${name}".${didYouMean(name, Object.keys(listed), { orList: true })}`;
    throw new SDKError(problem, 'FORBIDDEN', 403);
  });
  return Object.fromEntries(resolved);
}
