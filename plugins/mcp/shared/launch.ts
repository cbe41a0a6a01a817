import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { parseEnv } from 'node:util';
import { looksSecret, type McpServerConfig, type Processes, type SandboxGrants } from 'toolpack-runtime/plugin';
import { fillPath, fillValue, fillVariables, type Surroundings } from './variables.js';

export interface LaunchContext extends Surroundings {
  readonly processes: Processes;
}

export interface LocalLaunch {
  readonly command: string;
  readonly args: readonly string[];
  /** Only what was configured. */
  readonly env: Readonly<Record<string, string>>;
  readonly cwd: string;
  readonly sandbox: boolean | SandboxGrants;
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
  { command, args = [], env, envFile, cwd = '.', url, headers, type, sandbox = false }: McpServerConfig,
  surroundings: Surroundings,
): Launch {
  const pathOf = (text: string): string => resolve(surroundings.host.cwd, fillPath(text, surroundings));
  const fillAll = (fields: object = {}): Record<string, string> =>
    Object.fromEntries(
      Object.entries(fields).flatMap(([name, value]) =>
        value === null || value === undefined ? [] : [[name, fillValue(String(value), surroundings)]],
      ),
    );

  if (command && !url) {
    const saved = envFile ? parseEnv(new TextDecoder().decode(readFileSync(pathOf(envFile)))) : {};
    return {
      command: fillPath(command, surroundings),
      args: args.map((arg) => fillVariables(arg, surroundings)),
      env: { ...(saved as Record<string, string>), ...fillAll(env) },
      cwd: pathOf(cwd),
      sandbox,
    };
  }
  if (!url || command) throw new Error('Give it either a "command" or a "url".');
  const address = URL.parse(fillVariables(url, surroundings));
  if (!address || !/^https?:$/.test(address.protocol)) throw new Error('Its "url" must be an http or https address.');
  return { url: address, headers: fillAll(headers), isSse: type === 'sse' };
}

/** The keys among a server's variables and headers. */
export function secretsOf(launch: Launch): string[] {
  return Object.entries('url' in launch ? launch.headers : launch.env)
    .filter(([name, value]) => SECRET_NAME.test(name) || looksSecret(name, value))
    .map(([, value]) => value.replace(/^(Bearer|Basic) /i, ''));
}
