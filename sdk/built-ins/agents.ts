import { resolve } from 'node:path';
import { serverSettings } from '../../schemas/config/agents.js';
import { type Family, pick } from './family.js';

/** Persistent agents and their server. Only the AgentX front door loads them, but any config may hold their sections. */
export const agents: Family = {
  catalogue: {
    sessions: () => import('../../plugins/sessions/index.js'),
    'platform-sessions': () => import('../../plugins/sessions/platform.js'),
    agents: () => import('../../plugins/agents/index.js'),
    'turn-queue': () => import('../../plugins/turn-queue/index.js'),
    'session-mcp': () => import('../../plugins/mcp/session-servers.js'),
    driver: () => import('../../plugins/driver/index.js'),
    server: () => import('../../plugins/server/index.js'),
    console: () => import('../../plugins/console/index.js'),
  },

  defaults: () => [],

  compile({ dataPath, agents: settings, server, security, mcpServers }, dir) {
    const folders = Object.entries(settings?.workspaces ?? {}).map(([id, folder]) => [id, resolve(dir, folder)]);
    const file = dataPath === undefined || dataPath === ':memory:' ? dataPath : resolve(dir, dataPath);
    return [
      { section: 'dataPath', use: 'sessions', config: { dataPath: file, replayBytes: server?.replayBytes } },
      {
        section: 'agents',
        use: 'agents',
        config: { ...settings, workspaces: Object.fromEntries(folders), mcpServers },
      },
      {
        section: 'server',
        use: 'server',
        config: { ...pick(server, serverSettings), allowShell: security?.allowShell },
      },
    ];
  },
};
