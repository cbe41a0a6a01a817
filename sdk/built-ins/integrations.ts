import { isRecord, type McpServerConfig, oncePer } from 'toolpack-runtime/plugin';
import { networkSettings } from '../../plugins/safety/network/settings.js';
import { searchSettings } from '../../plugins/tools/web/settings.js';
import type { ToolpackConfig } from '../engine/config.js';
import { type Family, pick, type SectionEntry, wantsBuiltInTools } from './family.js';

const packs: Family['catalogue'] = {
  'http-tools': () => import('../../plugins/tools/http/index.js'),
  'web-tools': () => import('../../plugins/tools/web/index.js'),
  'db-tools': () => import('../../plugins/tools/db/index.js'),
  'cloud-tools': () => import('../../plugins/tools/cloud/index.js'),
};

export const integrations: Family = {
  catalogue: {
    network: () => import('../../plugins/safety/network/index.js'),
    mcp: () => import('../../plugins/mcp/mcp/index.js'),
    'mcp-server': () => import('../../plugins/mcp/mcp-server/index.js'),
    ...packs,
  },

  defaults: (config) => [
    'network',
    ...(wantsBuiltInTools(config) ? Object.keys(packs) : []),
    ...(config.mcpServers || config.mcp ? ['mcp'] : []),
  ],

  compile(config): SectionEntry[] {
    const { security, database, http, web, netlify } = config;
    const { allowNetwork, allowFileWrite } = security ?? {};
    return [
      { section: 'security', use: 'network', config: pick(security, networkSettings) },
      { section: 'database', use: 'db-tools', config: { ...database, allowNetwork, allowFileWrite } },
      { section: 'http', use: 'http-tools', config: http },
      { section: 'web', use: 'web-tools', config: { ...webSearch(config), ...web } },
      { section: 'netlify', use: 'cloud-tools', config: { ...netlify, isAskedFor: namesCloud(config) || undefined } },
      { section: 'mcpServers', use: 'mcp', config: mcpConfig(config) },
    ];
  },
};

/** The same function each time, so that a reload sees no change. */
const behindFunction = oncePer((provider: object) => () => provider);

/** Config is copied, and an `authProvider` may be a plain object that keeps its tokens in itself. */
function mcpConfig({ mcp, mcpServers }: ToolpackConfig): object {
  const guarded = (server: Omit<McpServerConfig, 'name'>): object =>
    isRecord(server.authProvider) ? { ...server, authProvider: behindFunction(server.authProvider) } : server;
  const named = Object.entries(mcpServers ?? {}).map(([name, server]) => [name, guarded(server)]);
  return { ...mcp, servers: mcp?.servers?.map(guarded), mcpServers: mcpServers && Object.fromEntries(named) };
}

/** Where the Toolpack API keeps the search keys. */
function webSearch({ tools }: ToolpackConfig): object {
  return pick(isRecord(tools) && tools.additionalConfigurations?.webSearch, searchSettings);
}

function namesCloud({ tools }: ToolpackConfig): boolean {
  const { enabledTools = [], enabledToolCategories = [] } = typeof tools === 'object' ? tools : {};
  return enabledToolCategories.includes('cloud') || enabledTools.some((name) => name.startsWith('cloud.'));
}
