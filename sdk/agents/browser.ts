import { fault } from 'toolpack-runtime/plugin';
import type { Socket } from './channel.js';
import { remoteClient } from './connect.js';
import { CLIENT_RULES, checkOptions } from './options.js';
import type { AgentX, AgentXConfig } from './types.js';

export * from './portable.js';

declare const WebSocket: new (url: string) => Socket;

/** In a browser there is only remote mode. */
export async function createAgentX(config: AgentXConfig): Promise<AgentX> {
  checkOptions(config, CLIENT_RULES);
  if (!config.serverUrl) throw fault('CONFIG_INVALID', 'Agents cannot run in a browser. Give a "serverUrl".');
  return remoteClient(config.serverUrl, config, (url) => new WebSocket(url));
}
