import { text as readText } from 'node:stream/consumers';
import { fault, type RunEvent, type RunOutcome, untilAborted, userEntry } from 'toolpack-runtime/plugin';
import { EXIT } from '../exit-codes.js';
import { Progress } from '../progress.js';
import { requireProvider } from '../provider.js';
import { CODING_DEFAULTS, type CommonFlags, withEngine } from '../runtime.js';
import type { Terminal } from '../terminal.js';

export interface RunFlags extends CommonFlags {
  readonly provider?: string;
  readonly model?: string;
  readonly mode?: string;
  readonly maxRounds?: number;
  readonly continue?: boolean;
  readonly store?: boolean;
  readonly json?: boolean;
  readonly watch?: boolean;
}

export async function run(words: readonly string[], flags: RunFlags, terminal: Terminal): Promise<number> {
  const { provider, model, mode, maxRounds: maxToolRounds, json, watch } = flags;
  const { signal } = terminal;
  const readsStdin = words.at(-1) === '-' || (words.length === 0 && !process.stdin.isTTY);
  const piped = readsStdin ? await untilAborted(readText(process.stdin), signal) : '';
  const task = [(readsStdin ? words.slice(0, -1) : words).join(' '), piped].filter(Boolean).join('\n\n');
  if (!task.trim()) throw fault('USAGE', 'Give a task, as in: toolpack run "Summarise README.md"');

  return withEngine(flags, terminal, { defaults: [CODING_DEFAULTS], provider, watch }, async (engine) => {
    await requireProvider(engine);
    const progress = json ? undefined : new Progress(terminal);
    const onEvent = (event: RunEvent): void =>
      progress ? progress.show(event) : void process.stdout.write(`${toJson(event)}\n`);
    const settings = { model, mode, maxToolRounds };
    const options = { settings, signal, onEvent };
    const result = flags.store
      ? await (await import('../stored-run.js')).runStored(engine, task, options, Boolean(flags.continue), terminal)
      : await engine.run({ ...options, entries: [userEntry(task)] });
    progress?.finish(result);

    const shortfall = shortfallOf(result);
    if (shortfall) terminal.say(`The task may be unfinished: ${shortfall}.`, 'yellow');
    return shortfall ? EXIT.incomplete : EXIT.ok;
  });
}

/** A result's `value` is neither redacted nor cut to size, and need not be JSON. */
function toJson(event: RunEvent): string {
  return JSON.stringify(
    event.type === 'tool_end' ? { ...event, result: { ...event.result, value: undefined } } : event,
  );
}

function shortfallOf({ limitReached, finishReason }: RunOutcome): string | undefined {
  if (limitReached) return `the run stopped at its ${limitReached} limit`;
  if (finishReason === 'stop') return undefined;
  return {
    length: "the reply was cut off at the model's output limit",
    content_filter: 'the provider withheld the reply',
    tool_calls: 'tools.autoExecute is false, so the calls were not run',
    error: 'the plan was rejected, or a step of it failed',
  }[finishReason];
}
