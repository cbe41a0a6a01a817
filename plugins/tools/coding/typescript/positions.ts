import ts from 'typescript';
import type { Position, Spot } from '../facts.js';
import { oneLine } from '../sources.js';

/** A place as the compiler counts. */
export interface Offset {
  readonly file: string;
  readonly start: number;
}

export const keyOf = ({ file, start }: Offset): string => `${start} ${file}`;

export const offsetOfSpan = ({ fileName, textSpan }: ts.DocumentSpan): Offset => ({
  file: fileName,
  start: textSpan.start,
});

/** A column past the end of its line stands for that end. */
export function offsetAt(source: ts.SourceFile, { line, column }: Omit<Position, 'file'>): number {
  const starts = source.getLineStarts();
  const start = starts[line - 1];
  if (start === undefined) throw new Error(`There is no line ${line}: the file ends at line ${starts.length}.`);
  return Math.min(start + column, source.getLineEndOfPosition(start));
}

export function positionAt(source: ts.SourceFile, offset: number): Position {
  const { line, character } = source.getLineAndCharacterOfPosition(offset);
  return { file: source.fileName, line: line + 1, column: character };
}

export function spotAt(source: ts.SourceFile, offset: number): Spot {
  const at = positionAt(source, offset);
  const from = offset - Math.min(at.column, 120);
  return { ...at, text: oneLine(source.text.slice(from, Math.min(source.getLineEndOfPosition(offset), from + 400))) };
}

export function nodesIn(source: ts.SourceFile, isWanted: (node: ts.Node) => boolean): ts.Node[] {
  const found: ts.Node[] = [];
  const visit = (node: ts.Node): void => {
    if (isWanted(node)) found.push(node);
    node.forEachChild(visit);
  };
  visit(source);
  return found;
}

export function namesIn(source: ts.SourceFile, isWanted: (name: ts.MemberName) => boolean): ts.MemberName[] {
  return nodesIn(source, (node) => ts.isMemberName(node) && isWanted(node)) as ts.MemberName[];
}

export function distinct<Item>(items: readonly Item[], key: (item: Item) => string): Item[] {
  return [...new Map(items.map((item) => [key(item), item])).values()];
}

/** Without repeats, by file and position. */
export function inOrder(spots: readonly Spot[]): Spot[] {
  return distinct(spots, ({ file, line, column }) => `${line}:${column} ${file}`).sort(
    (a, b) => a.file.localeCompare(b.file) || a.line - b.line || a.column - b.column,
  );
}

/** `changes` must not overlap. */
export function applyChanges(text: string, changes: readonly ts.TextChange[]): string {
  let done = 0;
  const pieces = changes
    .toSorted((a, b) => a.span.start - b.span.start)
    .map(({ span, newText }) => {
      const kept = text.slice(done, span.start);
      done = span.start + span.length;
      return kept + newText;
    });
  return pieces.join('') + text.slice(done);
}
