import { fault, type Host, MAX_TIMER_MS } from 'toolpack-runtime/plugin';
import type { Security } from './types.js';

export interface LemmyEnvironment {
  readonly timeout?: number;
  readonly mcpServers?: string[];
  readonly root?: string;
  readonly security: Security;
}

/** The `LEMMY_TOOLS_*` variables. A value that makes no sense is an error, lest a switch be taken for on. */
export function readEnvironment(env: Host['env'] = process.env): LemmyEnvironment {
  const read = (name: string): string | undefined => env[`LEMMY_TOOLS_${name}`]?.trim() || undefined;
  const invalid = (name: string, expected: string): Error =>
    fault('CONFIG_INVALID', `LEMMY_TOOLS_${name} must be ${expected}, not "${read(name)}".`);
  const flag = (name: string): boolean | undefined => {
    const value = read(name);
    if (value !== undefined && !/^(true|1|yes|on|false|0|no|off)$/i.test(value)) throw invalid(name, 'true or false');
    return value === undefined ? undefined : /^(true|1|yes|on)$/i.test(value);
  };
  const timeout = read('TIMEOUT') === undefined ? undefined : Number(read('TIMEOUT'));
  if (timeout !== undefined && !(timeout > 0 && timeout <= MAX_TIMER_MS))
    throw invalid('TIMEOUT', 'a number of milliseconds');

  return {
    timeout,
    mcpServers: read('MCP_SERVERS')
      ?.split(/[\s,]+/)
      .filter(Boolean),
    root: read('FILESYSTEM_ROOT'),
    security: {
      allowShell: flag('ALLOW_SHELL'),
      allowNetwork: flag('ALLOW_NETWORK'),
      allowFileWrite: flag('ALLOW_FILE_WRITE'),
    },
  };
}

/** A switch is off if it is off in any of them. */
export function strictest(...all: readonly (Security | undefined)[]): Security {
  const allows = (name: keyof Security): boolean => all.every((security) => security?.[name] !== false);
  return {
    allowShell: allows('allowShell'),
    allowNetwork: allows('allowNetwork'),
    allowFileWrite: allows('allowFileWrite'),
  };
}
