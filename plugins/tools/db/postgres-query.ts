import type { Connection, FieldDef, Submittable } from 'pg';
import { RowCollector } from './row-collector.js';
import { NO_TRANSACTIONS, type Outcome, type Statement } from './statement.js';

type Decode = (text: string) => unknown;

/** By type id. Every other type keeps PostgreSQL's own text, which is exact where a Date or a double would not be. */
const DECODERS: Readonly<Record<number, Decode>> = {
  16: (text) => text === 't',
  17: (text) => (text.startsWith('\\x') ? Buffer.from(text.slice(2), 'hex') : text),
  20: BigInt,
  21: Number,
  23: Number,
  700: Number,
  701: Number,
};

/**
 * One statement in the extended protocol, which takes no second one and stops at a number of rows.
 * pg's own query loads every row, and pg-cursor loses an error that comes at commit, as a deferred constraint's does.
 */
export class LimitedQuery implements Submittable {
  readonly outcome: Promise<Outcome>;
  #resolve!: (outcome: Outcome) => void;
  #reject!: (error: unknown) => void;
  #collector?: RowCollector;
  #decoders: readonly Decode[] = [];
  #tag = '';

  constructor(
    private readonly sql: string,
    private readonly values: (string | Buffer | null)[],
    private readonly limits: Pick<Statement, 'maxRows' | 'maxChars'>,
  ) {
    this.outcome = new Promise((resolve, reject) => {
      this.#resolve = resolve;
      this.#reject = reject;
    });
  }

  submit(connection: Connection): void {
    connection.parse({ name: '', text: this.sql, types: [] }, true);
    connection.bind({ values: this.values }, true);
    connection.describe({ type: 'P' }, true);
    connection.execute({ rows: (this.limits.maxRows + 1) as never }, true);
    connection.sync();
  }

  handleRowDescription({ fields }: { fields: FieldDef[] }): void {
    this.#collector = new RowCollector(fields, this.limits);
    this.#decoders = fields.map(({ dataTypeID }) => DECODERS[dataTypeID] ?? String);
  }

  handleDataRow({ fields }: { fields: (string | null)[] }): void {
    this.#collector?.add(fields.map((text, index) => (text === null ? null : this.#decoders[index]?.(text))));
  }

  handleCopyData({ chunk }: { chunk: Buffer }): void {
    this.#collector ??= new RowCollector([{ name: 'line' }], this.limits);
    this.#collector.add([chunk.toString()]);
  }

  handleCopyInResponse(connection: Connection & { sendCopyFail(reason: string): void }): void {
    connection.sendCopyFail('There is no input to copy from. Use INSERT.');
    connection.sync();
  }

  handleCommandComplete({ text }: { text: string }): void {
    this.#tag = text;
  }

  handlePortalSuspended(): void {}

  handleEmptyQuery(): void {}

  handleError(error: unknown): void {
    this.#reject(error);
  }

  handleReadyForQuery(): void {
    if (/^(BEGIN|START TRANSACTION|COMMIT|ROLLBACK)$/.test(this.#tag)) this.#reject(new Error(NO_TRANSACTIONS));
    else this.#resolve(this.#collector?.result ?? { changes: Number(/\d+$/.exec(this.#tag)?.[0] ?? 0) });
  }
}
