import { once } from 'node:events';
import { join } from 'node:path';
import { fault } from 'toolpack-runtime/plugin';
import { SERVER_DEFAULTS } from '../../sdk/agents/runtime.js';
import { EXIT } from '../exit-codes.js';
import { localToken } from '../local-token.js';
import { requireProvider } from '../provider.js';
import { type CommonFlags, withEngine } from '../runtime.js';
import type { Terminal } from '../terminal.js';

export interface ServeFlags extends CommonFlags {
  readonly port?: number;
  readonly host?: string;
  readonly data?: string;
  readonly auth: boolean;
  readonly provider?: string;
  readonly model?: string;
  readonly watch?: boolean;
}

export async function serve(flags: ServeFlags, terminal: Terminal): Promise<number> {
  const { port, host, data: dataPath, auth, provider, model, watch } = flags;
  const defaults = {
    ...SERVER_DEFAULTS,
    plugins: [...(SERVER_DEFAULTS.plugins ?? []), 'console'],
    dataPath: join('.toolpack', 'agents.db'),
  };
  const local = auth ? await localToken() : undefined;
  const plugins = [{ use: 'server', config: { fallbackToken: local?.token } }];
  const config = { defaults: [defaults], provider, model, watch, dataPath, plugins, server: { port, host } };

  return withEngine(flags, terminal, config, async (engine) => {
    if (!engine.kernel.use('dispatcher').work) await requireProvider(engine);
    const gateway = engine.kernel.use('gateway');
    if (!auth && gateway.hasTokens)
      throw fault('USAGE', '--no-auth cannot be used while the config has server.tokens.');
    const listener = await gateway.open();
    try {
      const url = await listener.listen();
      const token = gateway.hasTokens ? undefined : local?.token;
      if (local && token) terminal.say(await local.keep(), 'dim');
      const hasConsole = engine.kernel.plugins.list().some(({ name }) => name === 'console');
      // In the fragment, which a browser sends to no server.
      const link = `${url.replace(/^ws/, 'http')}/${token ? `#token=${token}` : ''}`;
      const lines = [`Listening on ${url}`, token && `Token: ${token}`, hasConsole && `Console: ${link}`];
      process.stdout.write(`${lines.filter(Boolean).join('\n')}\n`);
      if (!terminal.signal.aborted) await once(terminal.signal, 'abort');
      terminal.say('Finishing the turns under way. Ctrl+C stops at once.', 'dim');
      await listener.drain();
      return EXIT.ok;
    } finally {
      await listener.close();
    }
  });
}
