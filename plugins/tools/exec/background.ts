import { cutText, flag, integer, MAX_TIMER_MS, object, type Session, text } from 'toolpack-runtime/plugin';
import { Command } from '../shared/command.js';
import { describeExit, report } from '../shared/command-report.js';
import { tool } from '../shared/pack.js';
import { locateFolder } from '../shared/places.js';
import { listing, output } from '../shared/results.js';
import { commandParameter, cwdParameter, inFullShell } from './launch.js';
import { waitFor } from './waiting.js';

const MOST_RUNNING = 64;
const processId = text('The id from exec_run_background');

function jobsOf(session: Session): Map<string, { readonly line: string; readonly command: Command }> {
  return session.state('exec.jobs', () => new Map());
}

function commandOf(session: Session, id: string): Command {
  const jobs = jobsOf(session);
  const job = jobs.get(id);
  if (!job) throw new Error(`This session has no process "${id}". See exec_list_processes.`);
  return job.command;
}

const statusOf = ({ exit }: Command): string => (exit ? describeExit(exit) : 'Running');

export const runBackground = tool({
  name: 'exec.run_background',
  description: `Start a long-running shell command, such as a server, and return its process_id. It ends with the session.`,
  effects: ['shell'],
  confinable: true,
  parameters: object({ command: commandParameter }, { cwd: cwdParameter }),
  async execute({ command: line, cwd }, context) {
    const launch = await inFullShell(line, (await locateFolder(context.workspace, cwd)).real);
    const jobs = jobsOf(context.session);
    if ([...jobs.values()].filter(({ command }) => !command.exit).length >= MOST_RUNNING) {
      throw new Error(`${MOST_RUNNING} processes are running. End one with exec_kill first.`);
    }
    const command = await Command.start(context, launch);
    command.unref();
    const id = `proc_${jobs.size + 1}`;
    jobs.set(id, { line, command });
    return { process_id: id, pid: command.pid };
  },
});

export const readOutput = tool({
  name: 'exec.read_output',
  description: 'Get the status and the output of a background process, or wait until it is ready.',
  effects: ['read'],
  confinable: true,
  timeoutMs: 0,
  parameters: object(
    { process_id: processId },
    {
      clear: flag('Leave this output out of later reads'),
      wait_for: text('First wait until the output matches this regular expression', { minLength: 1 }),
      wait_for_port: integer('First wait until this local port is open', { minimum: 1, maximum: 65_535 }),
      timeout: integer('The longest wait, in milliseconds', { minimum: 1, maximum: MAX_TIMER_MS, default: 60_000 }),
    },
  ),
  async execute({ process_id, clear, wait_for: pattern, wait_for_port: port, timeout }, context) {
    const command = commandOf(context.session, process_id);
    const shortfall = await waitFor(command, { pattern, port, timeout }, context.signal);
    const content = report(context, [shortfall, statusOf(command)].filter(Boolean).join('\n'), command);
    if (clear) for (const stream of [command.stdout, command.stderr]) stream.clear();
    return output(content, content, { isError: shortfall !== undefined });
  },
});

export const kill = tool({
  name: 'exec.kill',
  description: 'End a background process and everything that it started.',
  effects: ['shell'],
  confinable: true,
  parameters: object({ process_id: processId }),
  async execute({ process_id }, { session }) {
    const command = commandOf(session, process_id);
    const hadExited = command.exit !== undefined;
    await command.end();
    return hadExited ? `${process_id} had already finished. ${statusOf(command)}` : `Ended ${process_id}`;
  },
});

export const listProcesses = tool({
  name: 'exec.list_processes',
  description: "List this session's background processes, newest first.",
  effects: ['read'],
  parameters: object({}),
  execute(_args, context) {
    const lines = [...jobsOf(context.session)].map(
      ([id, { line, command }]) => `${id} (pid ${command.pid}) ${statusOf(command)}: ${cutText(line, 200)}`,
    );
    return listing(context, lines.reverse(), 'The rest are older.') || 'No background processes.';
  },
});
