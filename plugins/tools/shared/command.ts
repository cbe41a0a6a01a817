import type { ChildProcess } from 'node:child_process';
import type { Socket } from 'node:net';
import type { Readable } from 'node:stream';
import { onAbort, type ProcessLaunch, type ToolContext } from 'toolpack-runtime/plugin';
import { Captured } from './captured.js';
import { unattendedEnvironmentOf } from './environment.js';
import { showLiveOutput } from './live-output.js';
import { endTree, isWindows, signalGroup, tieToThisProcess } from './process-tree.js';
import { LONGEST_OUTPUT, roomForOutput } from './results.js';

/** Of each stream, as much is kept as a result holds, within these bounds. */
export const CAPTURED_CHARS = { least: 30_000, most: LONGEST_OUTPUT };
/** How long to wait for output after the exit, when something that the command left running holds its pipes open. */
const DRAIN_MS = 100;

export interface Launch {
  readonly file: string;
  readonly args: readonly string[];
  /** The default is `shell`. */
  readonly purpose?: string;
  /** Passes `args` without quotes on Windows, as cmd needs its command line. */
  readonly verbatim?: boolean;
  readonly cwd: string;
  /** In place of the session's environment. */
  readonly env?: Record<string, string>;
  readonly input?: string;
  readonly sandbox?: ProcessLaunch['sandbox'];
}

export interface Exit {
  readonly exitCode: number | null;
  readonly signal: NodeJS.Signals | null;
}

/** A process and everything that it starts. The session ends whatever is left of them when it closes. */
export class Command {
  readonly stdout: Captured;
  readonly stderr: Captured;
  /** Settles when the process itself has exited and its output is in. */
  readonly exited: Promise<Exit>;
  exit: Exit | undefined;
  readonly #untie: () => void;
  #ending: Promise<void> | undefined;

  static async start(context: ToolContext, launch: Launch): Promise<Command> {
    const { run } = context;
    const { file, args, purpose = 'shell', verbatim, cwd, env = unattendedEnvironmentOf(context), input } = launch;
    context.signal.throwIfAborted();
    const living = context.session.state(
      'tools.commands',
      () => new Set<Command>(),
      (commands) => Promise.all([...commands].map((command) => command.end())),
    );
    const stdin = input === undefined ? 'ignore' : 'pipe';
    const child = await run
      .use('processes')
      .spawn(
        { command: file, args, cwd, env, purpose, sandbox: launch.sandbox },
        { run, detached: !isWindows, windowsVerbatimArguments: verbatim, stdio: [stdin, 'pipe', 'pipe'] },
      );
    child.stdin?.on('error', () => {}).end(input);
    const capacity = Math.min(
      Math.max(context.maxChars, roomForOutput(context), CAPTURED_CHARS.least),
      CAPTURED_CHARS.most,
    );
    const command = new Command(child, child.pid as number, living, capacity);
    // The call may have been given up while a tap held it.
    if (context.signal.aborted) await command.end();
    context.signal.throwIfAborted();
    return command;
  }

  private constructor(
    private readonly child: ChildProcess,
    readonly pid: number,
    private readonly living: Set<Command>,
    capacity: number,
  ) {
    this.stdout = new Captured(capacity);
    this.stderr = new Captured(capacity);
    living.add(this);
    this.#untie = tieToThisProcess(pid);
    child.stdout?.setEncoding('utf8').on('data', (text: string) => this.stdout.add(text));
    child.stderr?.setEncoding('utf8').on('data', (text: string) => this.stderr.add(text));
    this.exited = this.#waitForExit();
  }

  /** Both give text. */
  get streams(): Readable[] {
    return [this.child.stdout, this.child.stderr].filter((stream) => stream !== null);
  }

  /** Lets this process exit while the command runs. */
  unref(): void {
    for (const handle of [this.child, this.child.stdout, this.child.stderr]) (handle as Socket).unref();
  }

  /** Ends the whole tree. */
  end(): Promise<void> {
    this.#ending ??= this.#end();
    return this.#ending;
  }

  async #end(): Promise<void> {
    if (!this.living.has(this)) return;
    this.child.ref();
    await endTree(this.pid);
    await this.exited;
    this.#forget();
    this.child.stdout?.destroy();
    this.child.stderr?.destroy();
  }

  async #waitForExit(): Promise<Exit> {
    this.exit = await new Promise<Exit>((resolve) => {
      let timer: NodeJS.Timeout | undefined;
      this.child.once('exit', (exitCode, signal) => {
        // The immediate gives the pipes one more turn, in case the event loop was busy all along.
        timer = setTimeout(() => setImmediate(resolve, { exitCode, signal }), DRAIN_MS);
      });
      this.child.once('close', (exitCode, signal) => {
        clearTimeout(timer);
        resolve({ exitCode, signal });
      });
    });
    this.unref();
    this.#forgetOnceEmpty();
    return this.exit;
  }

  /** The id of an empty group can go to a stranger, who must never get our signals. */
  #forgetOnceEmpty(): void {
    if (!this.living.has(this)) return;
    if (!isWindows && signalGroup(this.pid, 0)) setTimeout(() => this.#forgetOnceEmpty(), 500).unref();
    else this.#forget();
  }

  #forget(): void {
    if (this.living.delete(this)) this.#untie();
  }
}

export interface Finished extends Exit {
  readonly stdout: Captured;
  readonly stderr: Captured;
  /** The time limit, if it ended the command. */
  readonly timedOutAfter?: number;
}

/** Runs a command until it exits. The time limit, if there is one, and an abort end its whole tree. */
export async function runCommand(context: ToolContext, launch: Launch, timeoutMs?: number): Promise<Finished> {
  const command = await Command.start(context, launch);
  let timedOutAfter: number | undefined;
  const timeOut = (): void => {
    timedOutAfter = timeoutMs;
    void command.end();
  };
  const timer = timeoutMs ? setTimeout(timeOut, timeoutMs) : undefined;
  const stopListening = onAbort(context.signal, () => void command.end());
  // What another tool starts for its own ends, such as git, writes for that tool and not for a person.
  const stopShowing = launch.purpose ? undefined : showLiveOutput(context, command.streams);
  const exit = await command.exited;
  stopShowing?.();
  clearTimeout(timer);
  stopListening();
  if (timedOutAfter) await command.end();
  context.signal.throwIfAborted();
  return { ...exit, stdout: command.stdout, stderr: command.stderr, timedOutAfter };
}
