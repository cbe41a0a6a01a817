/** The whole texts of a session's cut results. When they pass `capacity` characters, the oldest go. */
export class KeptResults {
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

/** The start and the end of `text` in `limit` characters, with a note. Given an `id`, that says how to read on. */
export function cutMiddle(text: string, limit: number, id?: string): string {
  const gap = (missing: number): string => `\n[... ${missing} characters ...]\n`;
  // At the end, where a model is least likely to pass over it.
  const note = (offset: number): string => {
    const advice = id
      ? `To find a word in it, call ${readCall({ id, query: 'WORD' })}. To read it, pass offset ${offset}.`
      : 'Ask for a smaller part to see it.';
    return `\n[Cut: the middle of this result is not shown. ${advice}]`;
  };
  const half = Math.max(1, Math.floor((limit - gap(text.length).length - note(limit).length) / 2));
  const head = text.slice(0, half).replace(/\n.{0,200}$|[\ud800-\udbff]$/, '');
  const tail = text.slice(-half).replace(/^.{0,200}\n(?=.)|^[\udc00-\udfff]/, '');
  return head + gap(text.length - head.length - tail.length) + tail + note(head.length);
}

export const wasCut = (shown: string): boolean => /\n\[Cut: the middle .* result_read\(.*\]$/.test(shown);
