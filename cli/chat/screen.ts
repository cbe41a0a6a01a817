import type { WriteStream } from 'node:tty';
import stringWidth from 'string-width';

/** What stands below the transcript and is drawn anew at every change. */
export interface Frame {
  readonly rows: readonly string[];
  readonly cursor: { readonly row: number; readonly column: number };
}

const EMPTY: Frame = { rows: [], cursor: { row: 0, column: 0 } };
const FRAME_MS = 25;
const up = (rows: number): string => (rows > 0 ? `\x1b[${rows}A` : '');
/** The terminal shows nothing of it until all of it has come, and the cursor is hidden meanwhile. */
const atOnce = (output: string): string => `\x1b[?2026h\x1b[?25l${output}\x1b[?25h\x1b[?2026l`;

/** A transcript that goes into the terminal's own scrollback, above a frame that stays at the bottom. */
export class Screen {
  #shown = EMPTY;
  #unwritten = '';
  #timer?: NodeJS.Timeout;
  #pauseMs = FRAME_MS;
  #isOpen = false;
  #group?: unknown;

  constructor(
    private readonly output: WriteStream,
    private readonly frame: () => Frame,
  ) {}

  open(): void {
    this.#isOpen = true;
    this.output.on('resize', this.refresh);
    this.refresh();
  }

  /** Leaves the transcript alone on the screen. */
  close(): void {
    this.#isOpen = false;
    this.output.off('resize', this.refresh);
    this.#draw(EMPTY);
  }

  print(rows: readonly string[], group?: unknown): void {
    for (const row of this.spaced(rows, group)) this.#unwritten += `${row}\r\n`;
    if (rows.length > 0) this.#group = group;
    this.refresh();
  }

  /** Lets rows of `group` follow what was printed last without a gap. */
  continueWith(group: unknown): void {
    this.#group = group;
  }

  /** `rows` as they would follow the transcript: after one empty row, unless they carry on its last group. */
  spaced(rows: readonly string[], group?: unknown): readonly string[] {
    const carriesOn = group !== undefined && group === this.#group;
    return carriesOn || rows.length === 0 || rows[0] === '' ? rows : ['', ...rows];
  }

  clear(): void {
    this.output.write('\x1b[H\x1b[2J');
    this.#shown = EMPTY;
    this.refresh();
  }

  readonly refresh = (): void => {
    if (!this.#isOpen) return;
    this.#timer ??= setTimeout(() => {
      const began = performance.now();
      this.#draw(this.frame());
      // Drawing must leave most of the time to the agent.
      this.#pauseMs = Math.max(FRAME_MS, 3 * (performance.now() - began));
    }, this.#pauseMs);
  };

  #draw({ rows: all, cursor }: Frame): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    // A row that has scrolled away could not be erased.
    const hidden = Math.min(Math.max(all.length - this.output.rows + 1, 0), cursor.row);
    const rows = all.slice(hidden, hidden + this.output.rows);
    const row = cursor.row - hidden;
    const placeCursor = `${up(rows.length - 1 - row)}\x1b[${cursor.column + 1}G`;
    this.output.write(atOnce(this.#erasing() + this.#unwritten + rows.join('\r\n') + placeCursor));
    this.#unwritten = '';
    this.#shown = { rows, cursor: { ...cursor, row } };
  }

  #erasing(): string {
    const { rows, cursor } = this.#shown;
    const columns = this.output.columns || 80;
    // A terminal that has become narrower has broken the rows anew.
    const heights = rows.slice(0, cursor.row).map((row) => Math.ceil(stringWidth(row) / columns) || 1);
    const above = heights.reduce((sum, height) => sum + height, Math.floor(cursor.column / columns));
    // From the second column, because tmux saves the screen to its scrollback when it is erased from the corner.
    return `${up(above)}\x1b[2G\x1b[J\r\x1b[K`;
  }
}
