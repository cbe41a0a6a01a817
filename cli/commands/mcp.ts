import { Console } from 'node:console';
import { onAbort } from 'toolpack-runtime/plugin';
import { EXIT } from '../exit-codes.js';
import { type CommonFlags, withEngine } from '../runtime.js';
import type { Terminal } from '../terminal.js';

export async function mcp(
  flags: CommonFlags & { mode?: string; watch?: boolean },
  terminal: Terminal,
): Promise<number> {
  // stdout carries the protocol, and a plugin's console.log would corrupt it.
  Object.assign(console, new Console(process.stderr));

  const server = { use: 'mcp-server', config: { askHost: !flags.yes } };
  // A host keeps its own conversation, so there would be nothing for `result.read` to read.
  const config = { plugins: [server, { use: 'results', enabled: false }], defaultMode: flags.mode, watch: flags.watch };
  return withEngine(flags, terminal, config, async ({ kernel }) => {
    onAbort(terminal.signal, () => void kernel.stop());
    await kernel.use('mcpServer').serve(process.stdin, process.stdout);
    return EXIT.ok;
  });
}
