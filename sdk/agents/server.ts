import { isRecord, once, type PluginControl } from 'toolpack-runtime/plugin';
import { isPlain } from '../../kit/values.js';
import type { AgentXPlatform } from '../../plugins/agents/shared/platform.js';
import type { Attachment, Authenticate, Listener } from '../../plugins/agents/shared/server.js';
import type { ToolpackConfig } from '../engine/config.js';
import { checkOptions, isFunction, LOCAL_RULES, type Rules } from './options.js';
import type { LocalConfig } from './types.js';

type Settings = NonNullable<ToolpackConfig['server']>;

export interface ServerConfig extends Omit<LocalConfig, 'server'>, Pick<Attachment, 'wsPath'> {
  /** Asked about each client that has none of `server.tokens`. With neither, any local client may connect. */
  authenticate?: Authenticate;
  /** The `server` section of the config, or an HTTP server of yours to take WebSocket connections from. */
  server?: Settings | Attachment['server'];
  port?: number;
  host?: string;
  /** The same as `customPlatform`. */
  platform?: AgentXPlatform;
}

export interface AgentXServer extends Pick<Listener, 'listen' | 'drain'> {
  /** Loads, reloads and unloads plugins while turns go on. */
  readonly plugins: PluginControl;
  /** Stops at once. A turn under way goes on when its client reaches a server on the same data. */
  close(): Promise<void>;
  /** The same as `close`. */
  dispose(): Promise<void>;
}

const RULES: Rules = {
  ...LOCAL_RULES,
  authenticate: ['a function', isFunction],
  platform: ['an object', isRecord],
  server: ['settings or an http.Server', (value) => isPlain(value) || (isRecord(value) && isFunction(value.listen))],
  wsPath: ['like /ws', (path) => typeof path === 'string' && path.startsWith('/')],
};

/**
 * Serves agents over WebSocket.
 * @example
 * const server = await createServer({
 *   dataPath: 'agents.db',
 *   authenticate: ({ headers }) => (headers.authorization === `Bearer ${token}` ? { containers: ['shop'] } : null),
 * });
 * console.log(await server.listen(5200));
 */
export async function createServer(config: ServerConfig = {}): Promise<AgentXServer> {
  checkOptions(config, RULES);
  const { SERVER_DEFAULTS, startAgents } = await import('./runtime.js');
  const { authenticate, server, wsPath, port, host, platform, customPlatform = platform, ...local } = config;
  const [http, settings] = server && 'listen' in server ? [server, undefined] : [undefined, server];
  const options = { ...local, customPlatform, server: { port, host, ...settings } };
  const engine = await startAgents(options, SERVER_DEFAULTS, authenticate);
  const listener = await engine.kernel.use('gateway').open({ server: http, wsPath });
  const close = once(() => listener.close().finally(() => engine.close()));
  const { plugins } = engine.kernel;
  return {
    plugins,
    listen: listener.listen.bind(listener),
    drain: listener.drain.bind(listener),
    close,
    dispose: close,
  };
}
