import { access, constants } from 'node:fs/promises';
import { delimiter, join, resolve } from 'node:path';
import { chromium } from 'playwright-core';
import type { Host } from 'toolpack-runtime/plugin';

const COMMANDS = ['chromium', 'chromium-browser', 'google-chrome', 'google-chrome-stable', 'microsoft-edge'];
const MAC_APPS = ['Google Chrome', 'Chromium', 'Microsoft Edge'];
const WINDOWS_PROGRAMS = ['Google/Chrome/Application/chrome.exe', 'Microsoft/Edge/Application/msedge.exe'];

export async function findChromium(configured: string | undefined, { cwd, env }: Host): Promise<string> {
  const chosen = configured ?? env.CHROME_PATH;
  for (const path of chosen ? [resolve(cwd, chosen)] : usualPlaces(env)) {
    try {
      await access(path, constants.X_OK);
      return path;
    } catch {
      // Not there, so the next place gets its turn.
    }
  }
  throw new Error(
    `web.screenshot needs Chromium, Chrome or Edge, and found none${chosen ? ` at ${chosen}` : ''}. Install one, for example ` +
      'with "npx playwright-core install chromium", or name its program in web.chromiumPath or CHROME_PATH.',
  );
}

function usualPlaces(env: Host['env']): string[] {
  const under = (folders: (string | undefined)[], names: string[]): string[] =>
    names.flatMap((name) => folders.flatMap((folder) => (folder ? join(folder, name) : [])));
  return [
    ...under(env.PATH?.split(delimiter) ?? [], COMMANDS),
    ...MAC_APPS.map((app) => `/Applications/${app}.app/Contents/MacOS/${app}`),
    ...under([env.LOCALAPPDATA, env.PROGRAMFILES, env['PROGRAMFILES(X86)']], WINDOWS_PROGRAMS),
    chromium.executablePath(),
  ];
}
