import { resolve } from 'node:path';
import { expandVariables, type Host, type McpServerConfig, type Processes } from 'toolpack-runtime/plugin';

export interface LaunchContext {
  readonly host: Host;
  readonly processes: Processes;
}

export interface LocalLaunch {
  readonly command: string;
  readonly args: readonly string[];
  /** Only what was configured. */
  readonly env: Readonly<Record<string, string>>;
  readonly cwd: string;
}

export interface RemoteLaunch {
  readonly url: URL;
  readonly headers: Readonly<Record<string, string>>;
  readonly isSse: boolean;
}

/** How to reach a server, with the variables of its config filled in. */
export type Launch = LocalLaunch | RemoteLaunch;

const SECRET_NAME = /key|token|secret|password|authorization|cookie/i;

export function launchOf(
  { command, args = [], env, cwd = '.', url, headers, type }: McpServerConfig,
  host: Host,
): Launch {
  const fill = (value: unknown): string => expandVariables(String(value), host.env);
  const fillAll = (fields: object = {}): Record<string, string> =>
    Object.fromEntries(Object.entries(fields).map(([name, value]) => [name, fill(value)]));

  if (command && !url) {
    return { command: fill(command), args: args.map(fill), env: fillAll(env), cwd: resolve(host.cwd, fill(cwd)) };
  }
  if (url && !command) return { url: new URL(fill(url)), headers: fillAll(headers), isSse: type === 'sse' };
  throw new Error('Give it either a "command" or a "url".');
}

/** The keys among a server's variables and headers. */
export function secretsOf(launch: Launch): string[] {
  return Object.entries('url' in launch ? launch.headers : launch.env)
    .filter(([name]) => SECRET_NAME.test(name))
    .map(([, value]) => value.replace(/^(Bearer|Basic) /i, ''));
}
