import { cutText, flag, object, type Session, text } from 'toolpack-runtime/plugin';
import { Command, describeExit, report } from '../shared/command.js';
import { tool } from '../shared/pack.js';
import { locateFolder } from '../shared/places.js';
import { listing } from '../shared/results.js';
import { commandParameter, cwdParameter, inFullShell } from './launch.js';

const MOST_RUNNING = 64;
const processId = text('The id from exec.run_background');

function jobsOf(session: Session): Map<string, { readonly line: string; readonly command: Command }> {
  return session.state('exec.jobs', () => new Map());
}

function commandOf(session: Session, id: string): Command {
  const jobs = jobsOf(session);
  const job = jobs.get(id);
  if (!job) throw new Error(`This session has no process "${id}". See exec.list_processes.`);
  return job.command;
}

const statusOf = ({ exit }: Command): string => (exit ? describeExit(exit) : 'Running');

export const runBackground = tool({
  name: 'exec.run_background',
  description: `Start a long-running shell command, such as a server, and return its process_id at once. It ends with the session. At most ${MOST_RUNNING} run at a time.`,
  effects: ['shell'],
  parameters: object({ command: commandParameter }, { cwd: cwdParameter }),
  async execute({ command: line, cwd }, context) {
    const launch = await inFullShell(line, (await locateFolder(context.workspace, cwd)).real);
    const jobs = jobsOf(context.session);
    if ([...jobs.values()].filter(({ command }) => !command.exit).length >= MOST_RUNNING) {
      throw new Error(`${MOST_RUNNING} processes are running. End one with exec.kill first.`);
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
  description: 'Get the status and the output so far of a background process. Long output keeps its start and end.',
  effects: ['read'],
  parameters: object(
    { process_id: processId },
    { clear: flag('Forget this output, so that the next read has only what is new') },
  ),
  execute({ process_id, clear }, context) {
    const command = commandOf(context.session, process_id);
    const content = report(context, statusOf(command), command);
    if (clear) for (const stream of [command.stdout, command.stderr]) stream.clear();
    return content;
  },
});

export const kill = tool({
  name: 'exec.kill',
  description: 'End a background process and everything that it started.',
  effects: ['shell'],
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
