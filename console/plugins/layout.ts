import type { WatchedPlugin } from '../../plugins/agents/shared/admin.js';

export const NODE_HEIGHT = 28;
const GAP = { x: 40, y: 8 };

export interface Place {
  readonly x: number;
  readonly y: number;
  readonly width: number;
}

export interface Layout {
  readonly width: number;
  readonly height: number;
  /** Only of the plugins that require another or are required. */
  readonly places: ReadonlyMap<string, Place>;
}

export const needsOf = ({ requires }: WatchedPlugin): string[] => Object.keys(requires);

/** Puts each plugin to the right of all that it requires, and as level with them as there is room for. */
export function layOut(inDependencyOrder: readonly WatchedPlugin[], widthOf: (name: string) => number): Layout {
  const needed = new Set(inDependencyOrder.flatMap(needsOf));
  const cells = new Map<string, { column: number; row: number }>();
  const taken: Set<number>[] = [];
  /** Each column is as wide as its longest name. */
  const widths: number[] = [];

  for (const plugin of inDependencyOrder) {
    const before = needsOf(plugin).flatMap((name) => cells.get(name) ?? []);
    if (before.length === 0 && !needed.has(plugin.name)) continue;
    const column = Math.max(-1, ...before.map((cell) => cell.column)) + 1;
    // A line that passes a column needs a free row in it, or it would seem to end there.
    const from = Math.min(column, ...before.map((cell) => cell.column + 1));
    for (let each = 0; each <= column; each++) taken[each] ??= new Set();
    const crossed = taken.slice(from, column + 1);
    let row =
      before.length > 0
        ? Math.min(...before.map((cell) => cell.row))
        : Math.max(-1, ...[...cells.values()].map((cell) => cell.row)) + 1;
    while (crossed.some((rows) => rows.has(row))) row++;
    for (const rows of crossed) rows.add(row);
    cells.set(plugin.name, { column, row });
    widths[column] = Math.max(widths[column] ?? 0, widthOf(plugin.name));
  }

  const placeOf = (column: number, row: number): Place => ({
    x: widths.slice(0, column).reduce((x, width) => x + width + GAP.x, 0),
    y: row * (NODE_HEIGHT + GAP.y),
    width: widths[column] ?? 0,
  });
  const places = new Map([...cells].map(([name, { column, row }]) => [name, placeOf(column, row)]));
  const all = [...places.values()];
  return {
    places,
    width: Math.max(0, ...all.map(({ x, width }) => x + width)),
    height: Math.max(0, ...all.map(({ y }) => y + NODE_HEIGHT)),
  };
}

/** An SVG path that bends in the gap after `from`, and then runs straight along the row of `to`. */
export function lineBetween(from: Place, to: Place): string {
  const [start, level] = [from.x + from.width, from.x + from.width + GAP.x];
  const middle = (start + level) / 2;
  const [y1, y2] = [from.y + NODE_HEIGHT / 2, to.y + NODE_HEIGHT / 2];
  return `M${start},${y1} C${middle},${y1} ${middle},${y2} ${level},${y2} H${to.x}`;
}
