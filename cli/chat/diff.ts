import { parsePatch, type StructuredPatch } from 'diff';
import type { Style } from '../terminal.js';
import type { Layout } from './layout.js';

const STYLES: Readonly<Record<string, Style>> = { '+': 'green', '-': 'red', '@': 'dim', '\\': 'dim' };

/** Rows behind a bar, so that no text can pass for a part of the chat. */
export const quoted = (text: string, style: Style | undefined, layout: Layout): string[] =>
  layout.verbatim(text, style, layout.paint('dim', '│ '), layout.paint('dim', '┆ '));

export const patchRows = (lines: readonly string[], layout: Layout): string[] =>
  lines.flatMap((line) => quoted(line, STYLES[line.charAt(0)], layout));

/** A unified diff, file by file. Nothing if the text is not one. */
export function diffRows(text: string, layout: Layout): string[] | undefined {
  try {
    return text.startsWith('--- ') ? parsePatch(text).flatMap((file) => fileRows(file, layout)) : undefined;
  } catch {
    return undefined;
  }
}

function fileRows({ oldFileName, newFileName, hunks }: StructuredPatch, layout: Layout): string[] {
  const isNew = oldFileName === '/dev/null';
  const title = `${newFileName}${isNew ? ' (new file)' : hunks.length === 0 ? ' (no change)' : ''}`;
  // Carriage returns are shown only where some lines have them and others do not.
  const isCrlf = hunks.every(({ lines }) =>
    lines.every((line, at) => /^\\|\r$/.test(line) || lines[at + 1]?.startsWith('\\')),
  );
  const lines = hunks.flatMap(({ oldStart, oldLines, newStart, newLines, lines }) => [
    ...(isNew ? [] : [`@@ -${oldStart},${oldLines} +${newStart},${newLines} @@`]),
    ...lines.map((line) => (isCrlf ? line.replace(/\r$/, '') : line)),
  ]);
  return [...layout.verbatim(title, 'bold'), ...patchRows(lines, layout)];
}
