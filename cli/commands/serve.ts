import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { join } from 'node:path';
import { fault } from '../../schemas/errors.js';
import { SERVER_DEFAULTS } from '../../sdk/agents/runtime.js';
import { EXIT } from '../exit-codes.js';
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
  const defaults = { ...SERVER_DEFAULTS, dataPath: join('.toolpack', 'agents.db') };
  const fallbackToken = auth ? randomBytes(24).toString('base64url') : undefined;
  const plugins = [{ use: 'server', config: { fallbackToken } }];
  const config = { defaults, provider, model, watch, dataPath, plugins, server: { port, host } };

  return withEngine(flags, terminal, config, async (engine) => {
    if (!engine.kernel.use('dispatcher').work) await requireProvider(engine);
    const gateway = engine.kernel.use('gateway');
    if (!auth && gateway.hasTokens)
      throw fault('USAGE', '--no-auth cannot be used while the config has server.tokens.');
    const listener = await gateway.open();
    try {
      const url = await listener.listen();
      process.stdout.write(`Listening on ${url}\n${auth && !gateway.hasTokens ? `Token: ${fallbackToken}\n` : ''}`);
      if (!terminal.signal.aborted) await once(terminal.signal, 'abort');
      terminal.say('Finishing the turns under way. Ctrl+C stops at once.', 'dim');
      await listener.drain();
      return EXIT.ok;
    } finally {
      await listener.close();
    }
  });
}
