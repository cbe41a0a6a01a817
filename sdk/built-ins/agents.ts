import { resolve, sep } from 'node:path';
import { serverSettings } from '../../plugins/agents/server/settings.js';
import { type Family, pick } from './family.js';

const NOT_A_PATH = /^(:memory:$|[a-z][a-z\d+]+:\/\/|\$\{)/i;

/** Persistent agents and their server. Only the AgentX front door loads them, but any config may hold their sections. */
export const agents: Family = {
  catalogue: {
    sessions: () => import('../../plugins/agents/sessions/index.js'),
    'platform-sessions': () => import('../../plugins/agents/platform-sessions/index.js'),
    agents: () => import('../../plugins/agents/agents/index.js'),
    'turn-queue': () => import('../../plugins/agents/turn-queue/index.js'),
    cluster: () => import('../../plugins/agents/cluster/index.js'),
    'session-mcp': () => import('../../plugins/mcp/session-mcp/index.js'),
    driver: () => import('../../plugins/agents/driver/index.js'),
    server: () => import('../../plugins/agents/server/index.js'),
    console: () => import('../../plugins/agents/console/index.js'),
  },

  defaults: () => [],

  compile({ dataPath, agents: settings, server, security, mcpServers, cluster }, dir, isListed) {
    const folders = Object.entries(settings?.workspaces ?? {}).map(([id, folder]) => [id, resolve(dir, folder)]);
    // A config is often shared with `toolpack run` or a local program, which have no part in the cluster.
    const joins = cluster !== undefined && isListed('server');
    return [
      // First, so that a missing package is reported before the database is touched.
      { section: 'cluster', use: 'turn-queue', enabled: joins ? false : undefined },
      {
        section: 'cluster',
        use: 'cluster',
        config: { ...cluster, tls: withFilesFrom(dir, cluster?.tls), drainMs: server?.drainMs },
        enabled: joins || undefined,
      },
      {
        section: 'dataPath',
        use: 'sessions',
        config: {
          dataPath: dataPath && locationFrom(dir, dataPath),
          replayBytes: server?.replayBytes,
          postgresUrl: joins ? cluster.postgresUrl : undefined,
        },
      },
      {
        section: 'agents',
        use: 'agents',
        config: { ...settings, workspaces: Object.fromEntries(folders), mcpServers },
      },
      { section: 'mcpServers', use: 'session-mcp', config: { hasServers: mcpServers && true } },
      {
        section: 'server',
        use: 'server',
        config: { ...pick(server, serverSettings), allowShell: security?.allowShell },
      },
    ];
  },
};

/** A slash at the end stays, since it tells a folder that is yet to be made from a file. */
function locationFrom(dir: string, dataPath: string): string {
  return NOT_A_PATH.test(dataPath) ? dataPath : resolve(dir, dataPath) + (dataPath.endsWith('/') ? sep : '');
}

function withFilesFrom(dir: string, tls: boolean | object | undefined): unknown {
  if (typeof tls !== 'object') return tls;
  const fields = Object.entries(tls).map(([key, value]) => [key, key === 'serverName' ? value : resolve(dir, value)]);
  return Object.fromEntries(fields);
}
