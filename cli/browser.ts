import { existsSync } from 'node:fs';
import { delimiter } from 'node:path';
import spawn from 'cross-spawn';
import type { Host } from 'toolpack-runtime/plugin';

const OPENERS: Partial<Record<NodeJS.Platform, string[]>> = {
  darwin: ['open'],
  win32: ['rundll32', 'url.dll,FileProtocolHandler'],
};

/** Opens a page with the first program of `BROWSER`, or else the system's. A failure is silent: the address is shown too. */
export function openBrowser(page: URL, env: Host['env']): void {
  const chosen = env.BROWSER?.split(delimiter)[0]?.trim();
  const words = chosen ? (existsSync(chosen) ? [chosen] : chosen.split(/\s+/)) : OPENERS[process.platform];
  const [command = 'xdg-open', ...args] = words ?? [];
  const filled = (args.some((arg) => arg.includes('%s')) ? args : [...args, '%s']).map((arg) =>
    arg.replace('%s', () => page.href),
  );
  spawn(command, filled, { stdio: 'ignore', detached: true })
    .on('error', () => {})
    .unref();
}
