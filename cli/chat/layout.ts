import { styleText } from 'node:util';
import stringWidth from 'string-width';
import wrapAnsi from 'wrap-ansi';
import { harmless, oneLine, type Style } from '../terminal.js';

/** Makes rows that fit the terminal. Outside text enters through `text` or `line`, which make it harmless. */
export class Layout {
  constructor(
    readonly hasColour: boolean,
    private readonly columns: () => number,
  ) {}

  /** The last column stays empty: terminals disagree on where the cursor is after a full row. */
  get width(): number {
    return Math.max(this.columns() - 1, 10);
  }

  /** For text that is harmless already, and may have styles in it. */
  paint(style: Style | undefined, text: string): string {
    return style && text && this.hasColour ? styleText(style, text, { validateStream: false }) : text;
  }

  text(text: string, style?: Style): string {
    return this.paint(style, harmless(text).replaceAll('\t', '    '));
  }

  /** One row, cut to `width`. */
  line(text: string, style?: Style, width = this.width): string {
    const flat = harmless(oneLine(text, 1000));
    if (stringWidth(flat) <= width) return this.paint(style, flat);
    return width < 2 ? '' : this.paint(style, `${fold(flat, width - 1)[0]}…`);
  }

  /** Prose, with `marker` before its first row and the others indented to match. */
  paragraph(text: string, style?: Style, marker = ''): string[] {
    return hang(marker, wrap(this.text(text, style), this.width - stringWidth(marker)));
  }

  /** Code, with every space kept. A row that only continues a long line has `more` before it. */
  verbatim(text: string, style?: Style, marker = '', more = marker): string[] {
    return this.text(text)
      .split('\n')
      .flatMap((line) =>
        fold(line, this.width - stringWidth(marker)).map((row, at) => (at ? more : marker) + this.paint(style, row)),
      );
  }

  section(title: string, pairs: Parameters<Layout['pairs']>[0]): string[] {
    return [...this.paragraph(title, 'bold'), ...this.pairs(pairs)];
  }

  /** Names beside their descriptions, or above them where there is little room. */
  pairs(pairs: readonly (readonly [name: string, description: string])[]): string[] {
    const widest = pairs.reduce((most, [name]) => Math.max(most, stringWidth(this.text(name))), 0);
    const column = Math.min(widest, 36) + 4;
    return pairs.flatMap(([name, description]) => {
      const gap = column - stringWidth(this.text(name)) - 2;
      if (description && gap >= 2 && this.width - column >= 22)
        return this.paragraph(description, 'dim', `  ${this.text(name)}${' '.repeat(gap)}`);
      return [
        ...this.paragraph(name, undefined, '  '),
        ...(description ? this.paragraph(description, 'dim', '    ') : []),
      ];
    });
  }
}

const fits = (line: string, width: number): boolean => line.length <= width && /^[ -~]*$/.test(line);

/** Breaks between words. */
export function wrap(text: string, width: number): string[] {
  return (fits(text, width) ? text : wrapAnsi(text, Math.max(width, 2), { hard: true })).split('\n');
}

/** Breaks a line without styles wherever the row is full. */
export function fold(line: string, width: number): string[] {
  if (fits(line, width)) return [line];
  const rows: string[] = [];
  let [row, used] = ['', 0];
  // In pieces, because segmenting takes quadratic time.
  for (const [piece] of line.matchAll(/.{1,1000}/gsu)) {
    for (const { segment } of new Intl.Segmenter().segment(piece)) {
      const cells = stringWidth(segment);
      if (row && used + cells > width) {
        rows.push(row);
        [row, used] = ['', 0];
      }
      row += segment;
      used += cells;
    }
  }
  return [...rows, row];
}

export function hang(marker: string, rows: readonly string[]): string[] {
  const indent = ' '.repeat(stringWidth(marker));
  return rows.map((row, at) => (at === 0 ? marker + row : row && indent + row));
}
