import { type Element, isElement } from './nodes.js';

const MOST_CELLS = 500_000;
const WIDEST_SPAN = 1000;

/** A table as a rectangle, in which a cell that spans rows or columns stands in each of them. */
export function gridOf(table: Element, read: (cell: Element) => string): string[][] {
  const rows = childrenNamed(table, /^t(head|body|foot)$/).flatMap((group) => childrenNamed(group, /^tr$/));
  const grid = rows.map((): string[] => []);
  let width = 0;
  for (const [top, row] of rows.entries()) {
    let left = 0;
    for (const cell of childrenNamed(row, /^t[dh]$/)) {
      while (grid[top]?.[left] !== undefined) left++;
      const right = left + Math.min(span(cell.attribs.colspan), WIDEST_SPAN);
      width = Math.max(width, right);
      if (width * rows.length > MOST_CELLS) throw new Error(`A table has more than ${MOST_CELLS} cells.`);
      const text = read(cell);
      for (const line of grid.slice(top, top + span(cell.attribs.rowspan))) {
        for (let column = left; column < right; column++) line[column] = text;
      }
      left = right;
    }
  }
  return grid.filter((line) => line.length > 0).map((line) => Array.from({ length: width }, (_, at) => line[at] ?? ''));
}

/** Whether the first row names the columns. */
export function hasHeader(table: Element): boolean {
  const [group] = childrenNamed(table, /^t(head|body)$/);
  const [row] = group ? childrenNamed(group, /^tr$/) : [];
  return (
    row !== undefined &&
    (group?.name === 'thead' || childrenNamed(row, /^td$/).every(({ children }) => children.length === 0))
  );
}

function childrenNamed({ children }: Element, names: RegExp): Element[] {
  return children.filter(isElement).filter(({ name }) => names.test(name));
}

function span(written: string = ''): number {
  return Math.max(1, Number.parseInt(written, 10) || 1);
}
