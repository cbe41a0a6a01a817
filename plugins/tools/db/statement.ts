export type Engine = 'sqlite' | 'postgres' | 'mysql';

/** One SQL statement with all that a connection needs to run it. */
export interface Statement {
  /** For SQLite, whose connections serve any file. */
  readonly file?: string;
  readonly sql: string;
  readonly params: readonly unknown[];
  /** The engine must refuse any change. */
  readonly readOnly: boolean;
  readonly maxRows: number;
  /** The most characters of all rows as JSON. */
  readonly maxChars: number;
}

export type Row = Readonly<Record<string, unknown>>;

export interface Rows {
  readonly rows: readonly Row[];
  /** What was left out: further rows, or the end of values in a first row that alone was too long. */
  readonly cut?: 'rows' | 'values';
}

export interface Changes {
  readonly changes: number;
  readonly lastInsertId?: number | string;
}

export type Outcome = Rows | Changes;

export interface Connection {
  /** False once it has broken or closed. */
  readonly isUsable: boolean;
  /** Leaves no transaction, setting or temporary table behind for the next statement. */
  run(statement: Statement): Promise<Outcome>;
  /** Stops the running statement where it runs. Closing a socket alone would leave a server working on it. */
  cancel(): Promise<void>;
  close(): Promise<void>;
}

/** A BEGIN that seemed to work would let a model believe that it can roll back what it does next. */
export const NO_TRANSACTIONS =
  'A transaction cannot span calls: each statement commits by itself. Put related changes into one statement.';
