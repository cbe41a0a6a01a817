import { Bus } from './bus.js';
import type { OpenSocket } from './channel.js';
import { createClient } from './client.js';
import { RemoteLink } from './remote.js';
import type { AgentX, AgentXConfig } from './types.js';

/** Rejects if the first connection fails. Only later ones are tried again. */
export async function remoteClient(url: string, config: AgentXConfig, openSocket: OpenSocket): Promise<AgentX> {
  const bus = new Bus();
  const link = new RemoteLink(url, config, openSocket, bus.emit);
  await link.connect();
  return createClient(link, bus, config);
}
