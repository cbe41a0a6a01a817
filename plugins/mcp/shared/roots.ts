import { statSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { ListRootsResult } from '@modelcontextprotocol/sdk/types.js';
import type { Host, McpServerConfig } from 'toolpack-runtime/plugin';
import type { Launch, LocalLaunch } from './launch.js';
import { homeOf } from './variables.js';

/** These tell uv or npm where the server's own code is. */
const RUNNER_FLAG = /^--(directory|project|prefix)$/;

/**
 * How a server is told its root, or nothing if it is not. The official filesystem server drops the folders in its
 * arguments for the roots that it is told. So a server with such folders is told none that it was not given.
 */
export function rootsFor(
  { sendRoot }: McpServerConfig,
  launch: Launch,
  host: Host,
  workspaceRoot: () => string,
): (() => ListRootsResult) | undefined {
  const given = sendRoot || 'url' in launch ? [] : foldersIn(launch, host);
  if (sendRoot === false || given.some((folder) => folder !== workspaceRoot())) return undefined;
  return () => {
    const [root = workspaceRoot()] = given;
    return { roots: [{ uri: pathToFileURL(root).href, name: basename(root) }] };
  };
}

function foldersIn({ args, cwd }: LocalLaunch, host: Host): string[] {
  return (
    args
      .filter((_arg, at) => !RUNNER_FLAG.test(args[at - 1] ?? ''))
      // An argument may be a whole command for a shell.
      .flatMap((arg) => [arg, ...arg.split(/["']/), ...arg.split(/\s+/)].filter(Boolean))
      .map((word) =>
        resolve(
          cwd,
          word.replace(/^--?[\w-]+=/, '').replace(/^~(?=$|[\\/])/, () => homeOf(host)),
        ),
      )
      .filter(isFolder)
  );
}

function isFolder(path: string): boolean {
  try {
    return statSync(path).isDirectory();
  } catch {
    return false;
  }
}
