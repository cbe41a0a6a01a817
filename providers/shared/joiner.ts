/** A piece of this size, such as a list of tools or an image, costs less to write by itself than to copy. */
const LARGE = 16 * 1024;

/**
 * Joins the small pieces of request bodies in memory that it uses again. A long conversation sends megabytes each
 * round, and fresh memory for them costs more than the rest of the round.
 */
export class Joiner {
  #spare?: WeakRef<Buffer>;

  /** The same bytes in a few parts. Call `release` once they have been sent. */
  join(pieces: readonly Buffer[]): { parts: Buffer[]; release(): void } {
    const memory = this.#take(pieces.reduce((sum, { length }) => (length < LARGE ? sum + length : sum), 0));
    const parts: Buffer[] = [];
    let [start, end] = [0, 0];
    for (const piece of pieces) {
      if (piece.length < LARGE) {
        memory.set(piece, end);
        end += piece.length;
      } else {
        parts.push(memory.subarray(start, end), piece);
        start = end;
      }
    }
    parts.push(memory.subarray(start, end));
    const release = (): void => {
      this.#spare = new WeakRef(memory);
    };
    return { parts, release };
  }

  #take(length: number): Buffer {
    const spare = this.#spare?.deref();
    this.#spare = undefined;
    // The quarter on top leaves room for the next rounds.
    return spare && spare.length >= length ? spare : Buffer.allocUnsafeSlow(length + (length >> 2));
  }
}
