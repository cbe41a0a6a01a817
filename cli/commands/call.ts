import { fault, parseArguments } from 'toolpack-runtime/plugin';
import { EXIT } from '../exit-codes.js';
import { type CommonFlags, withEngine } from '../runtime.js';
import { harmless, type Terminal } from '../terminal.js';

export async function call(
  name: string,
  json: string,
  flags: CommonFlags & { mode?: string },
  terminal: Terminal,
): Promise<number> {
  const { arguments: args, malformed } = parseArguments(json);
  if (malformed)
    throw fault('USAGE', `${malformed} Quote them, as in: toolpack call fs.read_file '{"path": "README.md"}'`);

  return withEngine(flags, terminal, { watch: false }, async (engine) => {
    const { content, isError } = await engine.callTool(name, args, {
      signal: terminal.signal,
      settings: { mode: flags.mode },
    });
    if (isError) terminal.say(content, 'red');
    else process.stdout.write((process.stdout.isTTY ? harmless(content) : content).replace(/(?<!\n)$/, '\n'));
    return isError ? EXIT.failed : EXIT.ok;
  });
}
