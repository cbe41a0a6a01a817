import { readFile, stat } from 'node:fs/promises';
import { resolve } from 'node:path';
import { structuredPatch } from 'diff';
import type { Approval } from '../../plugins/agents/shared/records.js';

/** A file, and its new text from its old. `to` throws where the tool would fail or its result cannot be foreseen. */
interface Change {
  readonly path: string;
  to(text: string): string;
}

type Swap = readonly [search: string, replace: string, all?: boolean];
type Write = { path: string; content: string };
type Edit = { old_string: string; new_string: string; replace_all?: boolean };
type FileEdit = { file: string; changes: { oldText: string; newText: string; replaceAll?: boolean }[] };

const LARGEST_FILE = 4 * 1024 * 1024;
const LONGEST_DIFFING_MS = 1000;

const writing = ({ path, content }: Write): Change => ({ path, to: () => content });
const editing = (path: string, swaps: readonly Swap[]): Change => ({ path, to: (text) => swaps.reduce(swap, text) });
const swapOf = (edit: Edit): Swap => [edit.old_string, edit.new_string, edit.replace_all];

/** The built-in tools that write text. Their arguments have been validated by the time that anyone is asked. */
const WRITERS: Readonly<Record<string, (input: never) => Change[]>> = {
  'fs.write_file': (input: Write) => [writing(input)],
  'fs.batch_write': ({ files }: { files: Write[] }) => files.map(writing),
  'fs.append_file': ({ path, content }: Write) => [{ path, to: (text) => text + content }],
  'fs.replace_in_file': ({
    path,
    search,
    replace,
    all = true,
  }: Record<'path' | 'search' | 'replace', string> & { all?: boolean }) => [editing(path, [[search, replace, all]])],
  'coding.multi_file_edit': ({ edits }: { edits: FileEdit[] }) =>
    edits.map(({ file, changes }) =>
      editing(
        file,
        changes.map(({ oldText, newText, replaceAll }) => [oldText, newText, replaceAll]),
      ),
    ),
  Write: ({ file_path, content }: { file_path: string; content: string }) => [writing({ path: file_path, content })],
  Edit: (input: Edit & { file_path: string }) => [editing(input.file_path, [swapOf(input)])],
  MultiEdit: ({ file_path, edits }: { file_path: string; edits: Edit[] }) => [editing(file_path, edits.map(swapOf))],
};

export interface FileDiff {
  readonly path: string;
  readonly isNew: boolean;
  /** The lines of a unified diff, without its header. */
  readonly lines: readonly string[];
}

/** What a call would do to files under `root`, or nothing if that cannot be told for certain. */
export async function diffsOf({ toolName = '', input = {} }: Approval, root: string): Promise<FileDiff[] | undefined> {
  if (!Object.hasOwn(WRITERS, toolName) || !/^utf-?8$/i.test(String(input.encoding ?? 'utf-8'))) return undefined;
  try {
    const files = new Map<string, { path: string; before?: string; after: string }>();
    for (const { path, to } of WRITERS[toolName]?.(input as never) ?? []) {
      const file = resolve(root, path);
      const known = files.get(file);
      const before = known ? known.before : await textOf(file);
      files.set(file, { path, before, after: to(known?.after ?? before ?? '') });
    }
    const deadline = Date.now() + LONGEST_DIFFING_MS;
    return [...files.values()].map(({ path, before, after }) => ({
      path,
      isNew: before === undefined,
      lines: compare(before ?? '', after, deadline),
    }));
  } catch {
    return undefined;
  }
}

async function textOf(file: string): Promise<string | undefined> {
  const stats = await stat(file).catch((error: NodeJS.ErrnoException) => {
    if (error.code !== 'ENOENT') throw error;
  });
  if (!stats) return undefined;
  if (!stats.isFile() || stats.size > LARGEST_FILE) throw new Error('It is not a file that can be shown.');
  return new TextDecoder('utf-8', { fatal: true }).decode(await readFile(file));
}

/** As in the tools, line breaks match in either style, and new ones take the file's. */
function swap(text: string, [search, replace, all]: Swap): string {
  const styled = (part: string): string => part.replace(/\r?\n/g, text.includes('\r\n') ? '\r\n' : '\n');
  if (
    (search + replace).includes('\r') ||
    (text.includes('\r') && /(?<!\r)\n|\r(?!\n)/.test(text) && (search + replace).includes('\n'))
  )
    throw new Error('The result depends on line endings.');
  const pieces = text.split(styled(search));
  if (!search || pieces.length < 2 || (pieces.length > 2 && !all)) throw new Error('The edit would fail.');
  return pieces.join(styled(replace));
}

function compare(before: string, after: string, deadline: number): string[] {
  const patch = structuredPatch('', '', before, after, '', '', {
    context: 3,
    timeout: Math.max(deadline - Date.now(), 20),
  });
  if (!patch) throw new Error('The texts are too unlike.');
  // A carriage return is shown only where the file gains or loses them.
  const keepsStyle = !before || before.includes('\r\n') === after.includes('\r\n');
  return patch.hunks.flatMap(({ oldStart, oldLines, newStart, newLines, lines }) => [
    ...(before ? [`@@ -${oldStart},${oldLines} +${newStart},${newLines} @@`] : []),
    ...lines.map((line) => (keepsStyle ? line.replace(/\r$/, '') : line)),
  ]);
}
