import type { ChildProcess } from 'node:child_process';
import type { Socket } from 'node:net';
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { isDeeperThan, type LogLevel, messageOf, onAbort, problemsWith, within } from 'toolpack-runtime/plugin';
import type { Sandbox } from '../../plugins/safety/shared/sandbox.js';
import { LOG_LEVELS } from '../../schemas/log.js';
import type { Answer, Method, Questions, Reply } from './protocol.js';
import { ANSWERS, CHANNEL, LARGEST_MESSAGE_MB, linesOf, MOST_NESTING } from './protocol.js';

/** How long a process has to show that it has heard an abort. */
const PATIENCE_MS = 1000;
const KEPT_OUTPUT = 4000;
const OUT_OF_MEMORY = /out of memory|bad_alloc|allocation fail/i;

export type Log = (level: LogLevel, message: string) => void;

/** The host's end of one process of a pack. */
export class PackProcess {
  /** Why it has ended, once it has. */
  ending?: Error;
  /** Settles when it is known whether the process is stuck, after a call to it was given up. */
  verdict?: Promise<unknown>;
  /** Settles when the process and its sandbox are gone. */
  readonly closed: Promise<void>;
  readonly #channel: Socket;
  readonly #waiting = new Map<number, (reply: Reply | Error) => void>();
  #lastId = 0;
  #lastOutput = '';
  #log?: Log;
  readonly #earlyLogs: Parameters<Log>[] = [];

  constructor(
    private readonly child: ChildProcess,
    private readonly sandbox: Sandbox,
    private readonly memoryMb: number,
  ) {
    this.#channel = (child.stdio[CHANNEL] as Socket).on('error', () => {});
    void this.#readReplies();
    this.#readOutput(child.stdout as Socket, 'info');
    this.#readOutput(child.stderr as Socket, 'warn');
    this.closed = new Promise<number | null>((resolve) => child.once('close', resolve))
      .then((code) => this.#fail(this.#causeOf(code)))
      .then(() => sandbox.close())
      .catch((error: unknown) => this.#write('warn', messageOf(error)));
    this.#holdHost(false);
  }

  logTo(log: Log): void {
    this.#log = log;
    for (const line of this.#earlyLogs.splice(0)) log(...line);
  }

  async ask<Name extends Method>(method: Name, params: Questions[Name], signal?: AbortSignal): Promise<Answer<Name>> {
    if (this.ending) throw this.ending;
    signal?.throwIfAborted();
    const id = ++this.#lastId;
    const line = JSON.stringify({ id, method, params });
    const replied = new Promise<Reply | Error>((resolve) => this.#waiting.set(id, resolve));
    const stopListening = onAbort(signal, () => this.#giveUp(id));
    this.#holdHost(true);
    this.#channel.write(`${line}\n`);
    const reply = await replied;
    stopListening();
    this.#waiting.delete(id);
    this.#holdHost(this.#waiting.size > 0);

    if (reply instanceof Error) throw reply;
    if (reply.error) throw Object.assign(new Error(String(reply.error.message)), { stack: String(reply.error.stack) });
    const problems = await problemsWith(ANSWERS[method], reply.result);
    if (problems) throw new Error(`The pack's answer is not valid. ${problems}`);
    return reply.result as Answer<Name>;
  }

  /** The hosts that it has asked for in vain since the last time. */
  takeRefusedHosts(): string[] {
    const refused = [...(this.sandbox.proxy?.refused ?? [])];
    this.sandbox.proxy?.refused.clear();
    return refused;
  }

  end(reason = 'It was unloaded.'): Promise<void> {
    this.#fail(reason);
    this.#holdHost(true);
    this.child.kill('SIGKILL');
    return this.closed;
  }

  #giveUp(id: number): void {
    this.#waiting.get(id)?.(new Error('The call was given up.'));
    this.verdict = within(PATIENCE_MS, this.ask('abort', { id })).catch(() =>
      this.end('It was stuck, and took no notice when a call was stopped.'),
    );
  }

  async #readReplies(): Promise<void> {
    try {
      for await (const line of linesOf(this.#channel, LARGEST_MESSAGE_MB * 2 ** 20)) {
        const reply: Reply = JSON.parse(line);
        if (isDeeperThan(MOST_NESTING, reply)) throw new Error(`It nests more than ${MOST_NESTING} deep.`);
        const settle = this.#waiting.get(reply.id as number);
        if (reply.log)
          this.#write(LOG_LEVELS.find((level) => level === reply.log?.level) ?? 'info', `${reply.log.message}`);
        if (settle) settle(reply);
        // So that a flood slows the pack, and not the host.
        else await nextTurn();
      }
    } catch (error) {
      // A broken connection means that the process is ending, and its exit says more.
      if (!(error as NodeJS.ErrnoException).code) void this.end(`What it sent cannot be read: ${messageOf(error)}`);
    }
  }

  #readOutput(stream: Socket, level: LogLevel): void {
    stream.on('error', () => {});
    stream.setEncoding('utf8').on('data', (text: string) => {
      this.#lastOutput = (this.#lastOutput + text).slice(-KEPT_OUTPUT);
      this.#write(level, text.trimEnd());
      if (text.length < KEPT_OUTPUT) return;
      stream.pause();
      void sleep(100, undefined, { ref: this.ending !== undefined }).then(() => stream.resume());
    });
  }

  #write(level: LogLevel, message: string): void {
    if (this.#log) this.#log(level, message.slice(0, KEPT_OUTPUT));
    else if (this.#earlyLogs.length < 100) this.#earlyLogs.push([level, message.slice(0, KEPT_OUTPUT)]);
  }

  #causeOf(code: number | null): string {
    if (OUT_OF_MEMORY.test(this.#lastOutput))
      return `It ran out of its ${this.memoryMb} MB of memory (isolate.memoryMb).`;
    return `It exited with code ${code}.${this.#log ? '' : ` ${this.#lastOutput.trim()}`}`.trim();
  }

  #fail(reason: string): void {
    this.ending ??= new Error(`The pack's process has ended. ${reason}`);
    for (const settle of this.#waiting.values()) settle(this.ending);
  }

  /** An idle pack does not keep the host from exiting. */
  #holdHost(isNeeded: boolean): void {
    for (const handle of [this.child, this.#channel, this.child.stdout as Socket, this.child.stderr as Socket]) {
      if (isNeeded || this.ending) handle.ref();
      else handle.unref();
    }
  }
}
