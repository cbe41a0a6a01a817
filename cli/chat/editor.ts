import { createInterface } from 'node:readline';
import { PassThrough } from 'node:stream';
import stringWidth from 'string-width';
import type { Keystroke } from './keyboard.js';
import { fold, type Layout } from './layout.js';
import type { Frame } from './screen.js';

/** Stands for a line break inside readline, which holds one line. Unicode reserves it for such private use. */
const BREAK = '\ufdd0';
const MOST_ROWS = 8;
/** More than those rows can show on either side of the cursor. */
const NEARBY = 4000;
/** With these, readline would close, stop the process or use its own history. */
const NOT_FOR_READLINE = /^(ctrl\+(meta\+)?[czlpn]|.*(return|enter|up|down))$/;

/** Text of several lines, with a history. The editing keys are those of a readline that draws nothing. */
export class Editor {
  readonly #line = createInterface({ input: new PassThrough(), terminal: true, historySize: 0 });
  /** How far back in the history the text is from, and what stood here before. */
  #recalled = { depth: 0, draft: '' };

  /** `history` is oldest first. */
  constructor(private readonly history: readonly string[] = []) {}

  get text(): string {
    return this.#line.line.replaceAll(BREAK, '\n');
  }

  set text(text: string) {
    const line = text.replaceAll('\n', BREAK);
    Object.assign(this.#line, { line, cursor: line.length });
  }

  get beforeCursor(): string {
    return this.text.slice(0, this.#line.cursor);
  }

  set beforeCursor(text: string) {
    const { line, cursor } = this.#line;
    Object.assign(this.#line, { line: line.slice(cursor), cursor: 0 });
    this.#insert(text);
  }

  /** Empties the editor. */
  take(): string {
    const { text } = this;
    this.text = '';
    this.#recalled = { depth: 0, draft: '' };
    return text;
  }

  press(key: Keystroke): void {
    const { chord, text = '' } = key;
    if (chord === 'paste' || chord === 'tab') this.#insert(text);
    else if (chord === 'enter' || chord === 'meta+return') this.#insert('\n');
    else if (chord === 'up' || chord === 'ctrl+p') this.#climb(-1);
    else if (chord === 'down' || chord === 'ctrl+n') this.#climb(1);
    else if (!NOT_FOR_READLINE.test(chord) && (chord !== 'ctrl+d' || this.text)) this.#line.write(key.text ?? '', key);
  }

  /** The rows around the cursor, each after two columns for a marker. */
  render(layout: Layout, marker: string): Frame {
    const { text } = this;
    const { cursor } = this.#line;
    const start = Math.max(cursor - NEARBY - (cursor % NEARBY), 0);
    const rowsUpTo = (end: number, more = ''): string[] =>
      (layout.text(text.slice(start, end)) + more).split('\n').flatMap((line) => fold(line, layout.width - 2));
    const before = rowsUpTo(cursor, ' ');
    const all = rowsUpTo(cursor + NEARBY, ' ');
    const first = Math.max(Math.min(before.length - MOST_ROWS / 2, all.length - MOST_ROWS), 0);
    const rows = all.slice(first, first + MOST_ROWS).map((row, at) => {
      const hasMore = at === 0 ? first > 0 : at === MOST_ROWS - 1 && first + MOST_ROWS < all.length;
      return (hasMore ? layout.paint('dim', '⋮ ') : at === 0 ? marker : '  ') + row;
    });
    return { rows, cursor: { row: before.length - 1 - first, column: stringWidth(before.at(-1) ?? '') + 1 } };
  }

  #insert(text: string): void {
    const { line, cursor } = this.#line;
    const added = text.replace(/\r\n?|\n/g, BREAK);
    Object.assign(this.#line, {
      line: line.slice(0, cursor) + added + line.slice(cursor),
      cursor: cursor + added.length,
    });
  }

  /** Goes to the line above or below, and from the first or the last into the history. */
  #climb(step: -1 | 1): void {
    const lines = this.text.split('\n');
    const before = this.text.slice(0, this.#line.cursor).split('\n');
    const row = before.length - 1 + step;
    const target = lines[row];
    const isBrowsing = this.history[this.history.length - this.#recalled.depth] === this.text;
    if (target === undefined || (isBrowsing && this.#line.cursor === this.text.length)) {
      this.#recall(this.#recalled.depth - step);
      return;
    }
    const kept = [...target].slice(0, [...(before.at(-1) ?? '')].length).join('');
    Object.assign(this.#line, { cursor: [...lines.slice(0, row), kept].join('\n').length });
  }

  #recall(depth: number): void {
    if (depth < 0 || depth > this.history.length) return;
    const draft = this.#recalled.depth === 0 ? this.text : this.#recalled.draft;
    this.#recalled = { depth, draft };
    this.text = this.history[this.history.length - depth] ?? draft;
  }
}
