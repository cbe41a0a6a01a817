import { constants } from 'node:os';
import { CommanderError } from 'commander';
import { SDKError } from 'toolpack-runtime/plugin';
import { EXIT } from './exit-codes.js';
import { createProgram } from './program.js';
import { Terminal } from './terminal.js';

/** Faults in what the person typed or configured. */
const USAGE_CODES =
  /^(USAGE|CONFIG_|PLUGIN_|ITEM_|SERVICE_|COLLECTION_|HOOK_(UNKNOWN|DUPLICATE)|MODE_|MODEL_|PROVIDER_NOT)/;

/** Runs the command and ends the process: a tool that ignores an abort must not keep it alive. */
export async function main(args: readonly string[]): Promise<never> {
  const stop = new AbortController();
  let exitCode = 0;
  let stoppedWith: number | undefined;
  const interrupt = (name: 'SIGINT' | 'SIGTERM' | 'SIGHUP' | 'SIGPIPE'): void => {
    if (stoppedWith && name === 'SIGINT') process.exit(stoppedWith);
    stoppedWith ??= 128 + constants.signals[name];
    stop.abort();
  };
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) process.on(name, () => interrupt(name));
  for (const stream of [process.stdout, process.stderr]) stream.on('error', () => interrupt('SIGPIPE'));
  const terminal = new Terminal(stop.signal, () => interrupt('SIGINT'));

  try {
    const program = createProgram(terminal, (code) => {
      exitCode = code;
    });
    await program.parseAsync(args, { from: 'user' });
  } catch (error) {
    if (stoppedWith) terminal.say('Interrupted.');
    exitCode = stoppedWith ?? report(error, terminal);
  }
  await Promise.all(
    [process.stdout, process.stderr].map((stream) => new Promise((flushed) => stream.write('', flushed))),
  );
  process.exit(exitCode);
}

function report(error: unknown, terminal: Terminal): number {
  // Commander has printed its own message.
  if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.ok : EXIT.usage;
  if (!(error instanceof SDKError)) {
    terminal.say(String((error as Error | undefined)?.stack ?? error), 'red');
    return EXIT.failed;
  }
  terminal.say(`${error.code}  ${error.message}`, 'red');
  if (error.code === 'BUDGET_EXCEEDED') return EXIT.incomplete;
  return USAGE_CODES.test(error.code) ? EXIT.usage : EXIT.failed;
}
