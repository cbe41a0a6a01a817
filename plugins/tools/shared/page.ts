const [LF, CR] = [10, 13];

export interface Range {
  /** Lines count from 1, and `last` is included. */
  readonly first: number;
  readonly last: number;
  /** Bytes to leave out at the start of the first line, to go on inside a line that fills a page. */
  readonly skip: number;
  /** The most bytes of the page. */
  readonly budget: number;
  /** Puts each line's number before it, and parts lines by LF. Otherwise they stay as they are in the file. */
  readonly numbered: boolean;
}

export interface Page {
  readonly bytes: Buffer;
  /** How many lines the page holds. */
  readonly lines: number;
  /** Where the rest of the range starts, if it did not fit. */
  readonly next?: { readonly line: number; readonly skip: number };
  /** The lines of the whole text, if it was read to its end. */
  readonly total?: number;
}

/** Cuts a page out of a stream of UTF-8. Lines are found in the bytes, so the ones passed over cost no memory. */
export async function takePage(
  chunks: AsyncIterable<Buffer> | Buffer[],
  range: Range,
  countAll: boolean,
): Promise<Page> {
  const page = new PageBuilder(range);
  let newline: number | undefined;
  let line = 1;
  let isLineOpen = false;
  for await (const chunk of chunks) {
    newline ??= !chunk.includes(LF) && chunk.subarray(0, -1).includes(CR) ? CR : LF;
    for (let from = 0; from < chunk.length; ) {
      const isDone = page.next !== undefined || line > range.last;
      if (isDone && !countAll) return page.finish();
      const found = chunk.indexOf(newline, from);
      const to = found < 0 ? chunk.length : found + 1;
      isLineOpen = found < 0;
      if (!isDone && line >= range.first) page.add(chunk.subarray(from, to), !isLineOpen);
      if (!isLineOpen) line++;
      from = to;
    }
  }
  return { ...page.finish(), total: isLineOpen ? line : line - 1 };
}

class PageBuilder {
  next: Page['next'];
  readonly #lines: Buffer[] = [];
  #open: Buffer | undefined;
  #room: number;
  #toSkip: number;

  constructor(private readonly range: Range) {
    this.#room = range.budget;
    this.#toSkip = range.skip;
  }

  add(piece: Buffer, endsLine: boolean): void {
    const { first, skip } = this.range;
    const open = Buffer.concat([this.#open ?? Buffer.alloc(0), piece.subarray(this.#toSkip)]);
    this.#toSkip = endsLine ? 0 : Math.max(0, this.#toSkip - piece.length);
    this.#open = open;
    let fits = Math.max(1, this.#room - this.#label().length);
    if (open.length <= fits) {
      if (endsLine) this.#endLine();
    } else if (this.#lines.length > 0) {
      this.#open = undefined;
      this.next = { line: first + this.#lines.length, skip: 0 };
    } else {
      // Back to the start of a character, which is at most three bytes away.
      for (let steps = 0; steps < 3 && ((open[fits] ?? 0) & 0xc0) === 0x80; steps++) fits--;
      this.#open = open.subarray(0, fits);
      this.next = { line: first, skip: skip + fits };
    }
  }

  finish(): Page {
    this.#endLine();
    return { bytes: Buffer.concat(this.#lines), lines: this.#lines.length, next: this.next };
  }

  #label(): string {
    const count = this.#lines.length;
    return this.range.numbered ? `${count > 0 ? '\n' : ''}${this.range.first + count}\t` : '';
  }

  #endLine(): void {
    let line = this.#open;
    if (!line) return;
    if (this.range.numbered) {
      for (const ending of [LF, CR]) if (line.at(-1) === ending) line = line.subarray(0, -1);
      line = Buffer.concat([Buffer.from(this.#label()), line]);
    }
    this.#lines.push(line);
    this.#room -= line.length;
    this.#open = undefined;
  }
}
