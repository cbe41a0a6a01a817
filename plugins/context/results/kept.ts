/** The whole texts of a session's cut results. When they pass `capacity` characters, the oldest go. */
export class Kept {
  // By what was shown, and not by call: conversations can share a session, and some servers repeat their call ids.
  readonly #wholes = new Map<string, string>();
  #size = 0;

  constructor(private readonly capacity: number) {}

  add(shown: string, whole: string): void {
    this.#forget(shown);
    this.#wholes.set(shown, whole);
    this.#size += whole.length;
    for (const oldest of this.#wholes.keys()) if (this.#size > this.capacity) this.#forget(oldest);
  }

  wholeOf(shown: string): string | undefined {
    return this.#wholes.get(shown);
  }

  #forget(shown: string): void {
    this.#size -= this.#wholes.get(shown)?.length ?? 0;
    this.#wholes.delete(shown);
  }
}

/** A call of the tool, as notes spell it for the model. */
export const readCall = (args: { id: string; query?: string; offset?: number }): string =>
  `result_read(${JSON.stringify(args)})`;

/** The start and the end of `text` around a note, in `limit` characters. With an `id`, the note says how to read on. */
export function cutMiddle(text: string, limit: number, id?: string): string {
  const note = (offset: number, missing: number): string => {
    const advice = id
      ? `To find something in them, call ${readCall({ id, query: 'WORD' })}. To read on, pass offset ${offset}.`
      : 'Ask for a smaller part to see them.';
    return `\n[Cut: ${missing} characters are left out here. ${advice}]\n`;
  };
  const half = Math.max(1, Math.floor((limit - note(limit, text.length).length) / 2));
  const head = text.slice(0, half).replace(/\n.{0,200}$|[\ud800-\udbff]$/, '');
  const tail = text.slice(-half).replace(/^.{0,200}\n(?=.)|^[\udc00-\udfff]/, '');
  return head + note(head.length, text.length - head.length - tail.length) + tail;
}

export const wasCut = (shown: string): boolean => /^\[Cut: \d+ characters .* result_read\(/m.test(shown);
