import type { ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import type { SqliteReply } from './sqlite.worker.js';
import type { Connection, Outcome, Statement } from './statement.js';

/**
 * Runs SQLite in a child process. better-sqlite3 blocks its thread and cannot be interrupted, and even a worker
 * thread cannot be ended inside native code. A process can, and SQLite rolls back what it had begun.
 */
export class SqliteConnection implements Connection {
  isUsable = true;
  readonly #ended: Promise<void>;
  #settle?: (reply: SqliteReply) => void;
  readonly #kill = (): void => void this.child.kill('SIGKILL');

  constructor(private readonly child: ChildProcess) {
    child.on('message', (reply: SqliteReply) => this.#settle?.(reply));
    this.#ended = once(child, 'exit')
      .catch((error: Error) => [error.message])
      .then(([code, signal]) => {
        this.isUsable = false;
        this.#settle?.({ error: `The SQLite process ended unexpectedly (${code ?? signal}).` });
      });
    child.on('error', this.#kill);
    child.unref();
    child.channel?.unref();
  }

  async run(statement: Statement): Promise<Outcome> {
    const reply = await new Promise<SqliteReply>((resolve) => {
      this.#settle = resolve;
      this.child.send(statement);
    });
    if ('error' in reply) throw new Error(reply.error);
    return reply;
  }

  cancel(): Promise<void> {
    return this.close();
  }

  close(): Promise<void> {
    this.isUsable = false;
    this.child.ref();
    this.#kill();
    return this.#ended;
  }
}
