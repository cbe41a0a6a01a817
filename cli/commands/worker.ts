import { fault } from 'toolpack-runtime/plugin';
import { SERVER_DEFAULTS } from '../../sdk/agents/runtime.js';
import { EXIT } from '../exit-codes.js';
import { requireProvider } from '../provider.js';
import { withEngine } from '../runtime.js';
import type { Terminal } from '../terminal.js';
import type { ServeFlags } from './serve.js';

export type WorkerFlags = Omit<ServeFlags, 'port' | 'host' | 'data' | 'auth'>;

export async function worker(flags: WorkerFlags, terminal: Terminal): Promise<number> {
  const { provider, model, watch } = flags;
  return withEngine(flags, terminal, { defaults: [SERVER_DEFAULTS], provider, model, watch }, async (engine) => {
    const dispatcher = engine.kernel.use('dispatcher');
    if (!dispatcher.work)
      throw fault('USAGE', 'A worker needs "cluster": { temporalAddress, postgresUrl } in the config.');
    await requireProvider(engine);
    await dispatcher.work(terminal.signal, () => process.stdout.write('Waiting for turns\n'));
    return EXIT.ok;
  });
}
