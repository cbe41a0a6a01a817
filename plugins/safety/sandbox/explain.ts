import type { Config } from './settings.js';

export const OUTSIDE_TOOL = 'exec.run_outside_sandbox';

/** What the sandbox has seen for itself since a session's last result. */
export interface Incidents {
  readonly refusedHosts: readonly string[];
  readonly movedAside: readonly string[];
}

// A code counts only after the name of a call, as Node prints it. By itself it is more likely a line of source code.
const WRITE = /read-only file system|resource busy/i;
const READ = /permission denied|\b(spawn|listen|connect) (\S+ )?EACCES\b/i;
const SOCKET = /operation not permitted|\b(listen|connect) EPERM\b/i;
const NETWORK =
  /could(n't| not) (resolve|connect)|failed to connect|name resolution|network is unreachable|name or service not known|unable to resolve host|\b(getaddrinfo|connect) (EAI_AGAIN|ENOTFOUND|ENETUNREACH|ECONNREFUSED)\b/i;

/** The kernel does not say what it has refused, so most of this goes by the errors that programs print. */
export function whatWasBlocked(output: string, incidents: Incidents, { allowedHosts = [] }: Config): string[] {
  const { refusedHosts, movedAside } = incidents;
  const reach =
    allowedHosts.length > 0 ? `only ${allowedHosts.join(', ')}, through the proxy in HTTP_PROXY` : 'no host';
  const to = refusedHosts.length > 0 ? ` to ${refusedHosts.join(', ')}` : '';
  return [
    WRITE.test(output) &&
      "The sandbox blocked a write. Commands can write only in the workspace and in $TMPDIR, and not to git's hooks and config, the runtime's config, its plugins or the node_modules that it is installed in.",
    READ.test(output) && 'The sandbox may have blocked a read: it hides credentials and other private files.',
    SOCKET.test(output) && 'The sandbox may have blocked this: it allows no Unix sockets and no special privileges.',
    (refusedHosts.length > 0 || NETWORK.test(output)) &&
      `The sandbox blocked the connection${to}. Commands can reach ${reach}, apart from the servers that they start themselves.`,
    movedAside.length > 0 &&
      `The sandbox blocked the making of a file that would run outside it. It is now ${movedAside.join(', ')}.`,
  ].filter((line) => line !== false);
}
