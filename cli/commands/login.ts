import { fault, messageOf, untilAborted } from 'toolpack-runtime/plugin';
import type { Layer } from '../../sdk/engine/layers.js';
import { serverNamed } from '../../sdk/sign-in/server-named.js';
import { signIn } from '../../sdk/sign-in/sign-in.js';
import { openBrowser } from '../browser.js';
import { EXIT } from '../exit-codes.js';
import { type CommonFlags, withEngine } from '../runtime.js';
import type { Terminal } from '../terminal.js';

export async function login(name: string, flags: CommonFlags, terminal: Terminal): Promise<number> {
  let layers: readonly Layer[] = [];
  const onLayers = (read: readonly Layer[]): void => {
    layers = read;
  };
  // The config is read, and trusted, as for a run. None of its servers starts.
  const config = { watch: false, plugins: [{ use: 'mcp', enabled: false }], onLayers };
  const surroundings = await withEngine(flags, terminal, config, async ({ kernel }) => ({
    host: kernel.use('host'),
    workspaceRoot: kernel.use('runs').workspaceRoot,
  }));
  const server = serverNamed(name, layers);

  const show = (page: URL): void => {
    terminal.say(`Sign in to "${name}" in your browser. If it does not open, go to:\n${page.href}`);
    openBrowser(page, surroundings.host.env);
  };
  const file = await untilAborted(signIn(server, surroundings, show), terminal.signal).catch((error: unknown) => {
    throw fault('MCP_LOGIN_FAILED', `Signing in to "${name}" failed. ${messageOf(error)}`, error);
  });
  process.stdout.write(`Signed in to "${name}". To sign out, delete ${file}\n`);
  return EXIT.ok;
}
