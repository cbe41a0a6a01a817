import { didYouMean, fault, type McpServerConfig, merge } from 'toolpack-runtime/plugin';
import { fromPastedEntry } from '../../plugins/mcp/shared/pasted.js';
import type { Layer } from '../engine/layers.js';

/** The server to sign in to, by its name in the config or by its URL. Throws for one that would not use the tokens. */
export function serverNamed(name: string, layers: readonly Layer[]): McpServerConfig {
  const { mcpServers = {}, mcp } = layers.reduce<Layer['config']>(
    (all, { config }) => merge(all, { mcpServers: config.mcpServers, mcp: config.mcp }),
    {},
  );
  const named = Object.entries(mcpServers).map(([key, server]) => ({ ...server, name: key }));
  const servers = [...named, ...(mcp?.servers ?? [])].map(fromPastedEntry);
  const server = servers.find((each) => each.name === name);
  if (!server) {
    if (/^https?:\/\//i.test(name)) return { name, url: name };
    const hint = didYouMean(
      name,
      servers.map((each) => each.name),
      { orList: true },
    );
    throw fault(
      'USAGE',
      `The config has no MCP server "${name}".${hint} For a server that a program names, give its URL.`,
    );
  }
  if (!server.url) throw fault('USAGE', `"${name}" is a local server. Only a server with a "url" has a sign-in.`);
  const hasHeader = Object.keys(server.headers ?? {}).some((header) => /^authorization$/i.test(header));
  const instead = hasHeader
    ? 'Authorization header'
    : server.authProvider
      ? '"authProvider"'
      : server.oauth === false && '"oauth": false';
  if (instead) throw fault('USAGE', `"${name}" would not use a sign-in. Remove its ${instead} first.`);
  return server;
}
