/**
 * Joins the pieces of request bodies in memory that it uses again. A long conversation sends megabytes each round,
 * and fresh memory for them costs more than the rest of the round.
 */
export class Joiner {
  #spare?: WeakRef<Buffer>;

  /** Call `release` once the bytes have been sent. */
  join(pieces: readonly Buffer[]): { bytes: Buffer; release(): void } {
    const length = pieces.reduce((sum, piece) => sum + piece.length, 0);
    const spare = this.#spare?.deref();
    this.#spare = undefined;
    // The quarter on top leaves room for the next rounds.
    const memory = spare && spare.length >= length ? spare : Buffer.allocUnsafeSlow(length + (length >> 2));
    let end = 0;
    for (const piece of pieces) {
      memory.set(piece, end);
      end += piece.length;
    }
    const release = (): void => {
      this.#spare = new WeakRef(memory);
    };
    return { bytes: memory.subarray(0, length), release };
  }
}
