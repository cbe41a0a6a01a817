import { posix } from 'node:path';
import type { ToolContext } from 'toolpack-runtime/plugin';
import { listFolder, marked } from '../shared/folders.js';
import { ripgrep } from '../shared/ripgrep.js';

/** Past this many, the names of one folder's files tell a reader nothing new. */
const MOST_FILES = 40;

/** The lines of a folder's tree. A folder that holds only ignored files is named but not entered. */
export async function treeOf(context: ToolContext, folder: string, depth: number): Promise<string[]> {
  const inUse = new Set<string>();
  for await (const files of ripgrep(context, ['--files', '--path-separator=/'], { cwd: folder, separator: '\0' })) {
    for (const file of files) for (let up = posix.dirname(file); !inUse.has(up); up = posix.dirname(up)) inUse.add(up);
  }
  const entries = await listFolder(folder, depth, context.signal, (path) => inUse.size === 0 || inUse.has(path));

  const totals = new Map<string, number>();
  const numbered = entries.map((entry) => {
    const parent = posix.dirname(entry.path);
    const number = entry.type === 'directory' ? 0 : (totals.get(parent) ?? 0) + 1;
    if (number > 0) totals.set(parent, number);
    return { ...entry, parent, number };
  });
  return numbered
    .filter(({ number }) => number <= MOST_FILES + 1)
    .map(({ name, type, level, parent, number }) => {
      const left = (totals.get(parent) ?? 0) - MOST_FILES;
      return '  '.repeat(level + 1) + (number > MOST_FILES && left > 1 ? `[${left} more files]` : marked(name, type));
    });
}
