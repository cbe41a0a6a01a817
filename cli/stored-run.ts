import type { Run, RunOptions, RunOutcome, RunResult } from 'toolpack-runtime/plugin';
import { copy, definePlugin, messageOf, STAGE, storedState, userEntry } from 'toolpack-runtime/plugin';
import { localClient } from '../sdk/agents/local.js';
import { AGENT_DEFAULTS } from '../sdk/agents/runtime.js';
import { Engine } from '../sdk/engine/engine.js';
import { Conversation, conversationsFile } from './conversation.js';
import { oneLine, type Terminal } from './terminal.js';

type Options = Pick<RunOptions, 'settings' | 'signal' | 'onEvent'>;

/**
 * Does a task, and stores it as a turn of a conversation. That turn runs in a second engine, and only repeats what the
 * task's run does. So the run is the same with a store and without, and goes on whatever happens to the store.
 */
export async function runStored(
  engine: Engine,
  task: string,
  options: Options,
  resumes: boolean,
  terminal: Terminal,
): Promise<RunResult> {
  let work: Promise<RunResult> | undefined;
  let failure: unknown;
  const perform = (turn: Run, conversation: Conversation): Promise<RunOutcome> => {
    work = runFor(turn, engine, options);
    return work.catch(async (error: unknown) => {
      failure = error;
      if (options.signal?.aborted) await conversation.interrupt();
      throw error;
    });
  };

  await storeTurn(task, resumes, perform, terminal).catch((error: unknown) => {
    if (failure !== undefined) return;
    const loss = work
      ? 'The rest of this run is not stored'
      : `This run is not stored${resumes ? ', and starts anew' : ''}`;
    terminal.say(`${loss}: ${oneLine(messageOf((error as Error).cause ?? error), 300)}`, 'yellow');
  });
  return work ?? engine.run({ ...options, entries: [userEntry(task)] });
}

/** Sends `task` to a stored agent, whose answer is what `perform` does. */
async function storeTurn(
  task: string,
  resumes: boolean,
  perform: (turn: Run, conversation: Conversation) => Promise<RunOutcome>,
  terminal: Terminal,
): Promise<void> {
  const plugin = definePlugin({
    manifest: { name: 'stored-run', version: '1.0.0', apiVersion: 1, description: 'Answers with the run of a task' },
    setup: (ctx) => ctx.tap('runStrategy', (_settings, turn) => perform(turn, conversation), { stage: STAGE.first }),
  });
  const config = { ...AGENT_DEFAULTS, dataPath: conversationsFile(), env: {} };
  const agentx = localClient(await Engine.start(config, { readLayers: async () => [], plugins: [plugin] }), {});
  const conversation = new Conversation(agentx, process.cwd());
  try {
    const obstacle = resumes && (await conversation.resumeLast());
    if (obstacle) terminal.say(`${obstacle}, so this is a new one.`, 'yellow');
    await conversation.send(task);
    await conversation.close();
  } finally {
    await agentx.dispose();
  }
}

/** Runs the task from where `turn` stands, and has `turn` repeat it for as long as that lasts. */
function runFor(turn: Run, engine: Engine, { settings, signal, onEvent }: Options): Promise<RunResult> {
  const { turnId, wholeHistory } = turn.settings;
  let runId: string | undefined;
  return engine.named.use(turn.session.id, (session) => {
    Object.assign(storedState(session), copy(storedState(turn.session)));
    const options: RunOptions = {
      entries: turn.entries,
      settings: { ...settings, turnId, wholeHistory },
      signal,
      onEntry: (entry) => turn.commit(entry).catch(() => {}),
      onEvent(event) {
        onEvent?.(event);
        runId ??= event.runId;
        if (event.runId !== runId || event.type === 'run_start') return;
        if (event.type === 'run_end') turn.spend(event.usage);
        else turn.emit({ ...event });
      },
    };
    return engine.run(options, session).finally(() => Object.assign(storedState(turn.session), storedState(session)));
  });
}
