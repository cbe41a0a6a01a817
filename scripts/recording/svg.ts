const [CELL_WIDTH, CELL_HEIGHT, MARGIN] = [8.4, 19, 16];
const COLOURS: Record<string, string> = {
  1: 'font-weight:bold',
  2: 'opacity:.6',
  31: 'fill:#ff7b72',
  32: 'fill:#7ee787',
  33: 'fill:#e3b341',
  36: 'fill:#79c0ff',
};
/** What each of the codes that end a style ends. */
const ENDS: Record<string, RegExp> = { 0: /./, 22: /^[12]$/, 39: /^3/ };

export interface Frame {
  /** The rows of a terminal, with their colour codes. */
  readonly screen: string;
  readonly ms: number;
}

/** An image that shows the frames in turn, for ever. It needs no script, so it plays in a README. */
export function animation(title: string, frames: readonly Frame[], columns: number): string {
  const rows = Math.max(...frames.map(({ screen }) => screen.split('\n').length));
  const [width, height] = [Math.ceil(columns * CELL_WIDTH) + 2 * MARGIN, rows * CELL_HEIGHT + 2 * MARGIN];
  const total = frames.reduce((sum, { ms }) => sum + ms, 0);
  let elapsed = 0;
  const stops = frames.map(({ ms }, index) => {
    const stop = `${((100 * elapsed) / total).toFixed(2)}%{transform:translateY(${-index * height}px)}`;
    elapsed += ms;
    return stop;
  });
  const film = frames.flatMap(({ screen }, index) => textOf(screen, index * height));
  return `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}">
<title>${title}</title>
<style>
text{font:14px ui-monospace,Menlo,Consolas,"DejaVu Sans Mono",monospace;fill:#e6edf3;white-space:pre}
g{animation:play ${total}ms steps(1) infinite}
@keyframes play{${stops.join('')}100%{transform:translateY(${(1 - frames.length) * height}px)}}
</style>
<rect width="100%" height="100%" rx="8" fill="#0d1117"/>
<g>
${film.join('\n')}
</g>
</svg>
`;
}

function textOf(screen: string, top: number): string[] {
  let codes: string[] = [];
  return screen.split('\n').flatMap((row, number) => {
    const [first = '', ...rest] = row.split('\x1b[');
    const spans = [`m${first}`, ...rest].map((piece) => {
      const end = piece.indexOf('m');
      for (const code of piece.slice(0, end).split(';').filter(Boolean))
        codes = ENDS[code] ? codes.filter((known) => !ENDS[code]?.test(known)) : [...codes, code];
      const text = piece.slice(end + 1).replace(/[<&]/g, (character) => `&#${character.charCodeAt(0)};`);
      const style = codes.flatMap((code) => COLOURS[code] ?? []).join(';');
      return style && text ? `<tspan style="${style}">${text}</tspan>` : text;
    });
    const y = top + MARGIN + 14 + number * CELL_HEIGHT;
    return row.trim() ? `<text x="${MARGIN}" y="${y}">${spans.join('')}</text>` : [];
  });
}
