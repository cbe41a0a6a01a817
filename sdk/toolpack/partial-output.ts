import { isDeepStrictEqual } from 'node:util';
import { ARR, OBJ, parse, STR } from 'partial-json';

const OPENING = /^\s*(?:```\w*\s*)?(?=[{[])/;
/** A long answer is read again only when it has grown by this share, which keeps the work linear. */
const GROWTH = 1 / 200;

/** Reads a reply as JSON while it streams in. */
export class PartialOutput {
  #text = '';
  #readAt = 0;
  #last: unknown;

  restart(): void {
    this.#text = '';
    this.#readAt = 0;
  }

  /** The value so far, if the delta has changed it. A number shows only when it is whole. */
  add(delta: string): unknown {
    this.#text += delta;
    if (this.#text.length < this.#readAt * (1 + GROWTH)) return undefined;
    this.#readAt = this.#text.length;
    if (!OPENING.test(this.#text)) return undefined;
    const value: unknown = parse(this.#text.replace(OPENING, ''), OBJ | ARR | STR);
    if (isDeepStrictEqual(value, this.#last)) return undefined;
    this.#last = value;
    return value;
  }
}
