/** Keeps the start and the end of a stream of text, in bounded memory. */
export class Captured {
  #head = '';
  #tail = '';
  #length = 0;

  constructor(private readonly capacity: number) {}

  /** Of everything that was added. */
  get length(): number {
    return this.#length;
  }

  add(text: string): void {
    if (this.#length < this.capacity) this.#head += text.slice(0, this.capacity - this.#length);
    this.#tail += text;
    // Not for every piece, since it copies all that is kept.
    if (this.#tail.length > 2 * this.capacity) this.#tail = this.#tail.slice(-this.capacity);
    this.#length += text.length;
  }

  clear(): void {
    [this.#head, this.#tail, this.#length] = ['', '', 0];
  }

  /** At most `most` characters. Where the middle is left out, a note ends with `advice`. */
  text(most: number, advice: string): string {
    const limit = Math.min(most, this.capacity);
    if (this.#length <= limit) return this.#head;
    const note = (missing: number): string => `\n[Cut: ${missing} characters are left out here. ${advice}]\n`;
    const half = Math.max(1, Math.floor((limit - note(this.#length).length) / 2));
    const head = this.#head.slice(0, half).replace(/[\ud800-\udbff]$/, '');
    const tail = this.#tail.slice(-half).replace(/^[\udc00-\udfff]/, '');
    return head + note(this.#length - head.length - tail.length) + tail;
  }
}
