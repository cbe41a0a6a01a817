import { cutText } from 'toolpack-runtime/plugin';
import type { Row, Rows, Statement } from './statement.js';
import { toJson } from './values.js';

/** Keeps rows until a statement's limits are reached. */
export class RowCollector {
  readonly #columns: readonly string[];
  readonly #rows: Row[] = [];
  #room: number;
  #cut: Rows['cut'];

  constructor(
    columns: readonly { name: string }[],
    private readonly limits: Pick<Statement, 'maxRows' | 'maxChars'>,
  ) {
    this.#columns = distinct(columns.map(({ name }) => name));
    this.#room = limits.maxChars;
  }

  get result(): Rows {
    return { rows: this.#rows, cut: this.#cut };
  }

  /** Returns false when no further row is wanted. */
  add(values: readonly unknown[]): boolean {
    if (this.#cut) return false;
    const row = this.#row(values.map(toJson));
    this.#room -= JSON.stringify(row).length + 2;
    if (this.#room >= 0 && this.#rows.length < this.limits.maxRows) {
      this.#rows.push(row);
      return true;
    }
    this.#cut = this.#rows.length > 0 ? 'rows' : 'values';
    if (this.#cut === 'values') this.#rows.push(this.#row(shortened(values.map(toJson), this.limits.maxChars)));
    return false;
  }

  #row(values: readonly unknown[]): Row {
    return Object.fromEntries(this.#columns.map((name, index) => [name, values[index]]));
  }
}

/** A join often gives two columns one name, and an object would keep only the last. */
function distinct(columns: readonly string[]): string[] {
  const taken = new Set<string>();
  for (const column of columns) {
    let name = column;
    for (let count = 2; taken.has(name); count++) name = `${column}:${count}`;
    taken.add(name);
  }
  return [...taken];
}

function shortened(values: readonly unknown[], maxChars: number): unknown[] {
  // Half is left for the names and for escapes.
  const share = Math.floor(maxChars / values.length / 2);
  return values.map((value) => {
    const text = typeof value === 'string' ? value : JSON.stringify(value);
    return text.length > share ? `${cutText(text, share)}[cut from ${text.length} characters]` : value;
  });
}
