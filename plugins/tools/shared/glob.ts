import { readdir, stat } from 'node:fs/promises';
import { join, posix, resolve, sep } from 'node:path';
import type { ToolContext } from 'toolpack-runtime/plugin';
import { atAnyDepth, pathsMatching, withPlainBrackets } from './matching.js';
import { ifMissing, locateFolder, shownFrom } from './places.js';
import { listing } from './results.js';
import { narrowedTo, ripgrep } from './ripgrep.js';

export interface GlobQuery {
  readonly pattern: string;
  readonly cwd?: string;
  readonly ignore?: readonly string[];
  readonly kind?: 'files' | 'folders' | 'both';
  readonly absolute?: boolean;
}

/** The sorted paths that match, from `cwd`, and the same as a model reads them. */
export async function glob(context: ToolContext, query: GlobQuery): Promise<{ paths: string[]; content: string }> {
  const { pattern } = query;
  const advice = 'Narrow the pattern.';
  for (const reading of new Set([withPlainBrackets(pattern), pattern])) {
    const paths = await matching(context, { ...query, pattern: reading });
    if (paths.length > 0) return { paths, content: listing(context, paths, advice) };
  }
  // A bare name or a folder usually means more than it says. The model is shown that, and a program is not given it.
  const wider = [
    /[*?]/.test(pattern) ? [] : `${pattern.replace(/\/$/, '')}/**`,
    pattern.includes('/') ? [] : `**/${pattern}`,
  ];
  for (const reading of wider.flat()) {
    const deeper = await matching(context, { ...query, pattern: withPlainBrackets(reading) });
    if (deeper.length > 0)
      return {
        paths: [],
        content: listing(context, [`[Nothing matches ${pattern} itself. These match ${reading}:]`, ...deeper], advice),
      };
  }
  return { paths: [], content: 'Nothing matches. Ignored files were left out.' };
}

async function matching(context: ToolContext, query: GlobQuery): Promise<string[]> {
  const { workspace, signal } = context;
  const { kind = 'files', ignore = [] } = query;
  const { default: picomatch } = await import('picomatch');
  const from = (await locateFolder(workspace, query.cwd)).real;

  // The search starts in the pattern's fixed folders, which are confined like any other path.
  const { base } = picomatch.scan(query.pattern, { unescape: true });
  const { glob: rest, negated } = picomatch.scan(query.pattern);
  if (negated) throw new Error('A pattern cannot start with "!". Say which paths to find.');
  const [folder, pattern] = rest ? [base, rest.replace(/\/$/, '')] : [posix.dirname(base), posix.basename(base)];
  const start = await workspace.resolve(resolve(from, folder));
  // The commonest patterns need no second look at what ripgrep has narrowed down.
  const isExact = kind === 'files' && /^\*\*(\/(\*|\*?[\w.-]+))?$/.test(pattern);

  const seen: string[] = [];
  if ((await stat(start).catch(ifMissing))?.isDirectory()) {
    const depth = pattern.includes('**') ? [] : [`--max-depth=${pattern.split('/').length}`];
    const args = ['--files', '--path-separator=/', ...(kind === 'files' ? [...narrowedTo(pattern), ...depth] : [])];
    const folders = new Set<string>();
    for await (const files of ripgrep(context, args, { cwd: start, separator: '\0' })) {
      for (const file of files) {
        if (kind !== 'folders') seen.push(file);
        if (kind !== 'files') for (let up = posix.dirname(file); up !== '.'; up = posix.dirname(up)) folders.add(up);
      }
    }
    if (kind !== 'files') for (const each of await withEmptyFolders(start, folders)) seen.push(each);
  }

  const shown = shownFrom(from, start);
  const found = (isExact ? seen : [...(await pathsMatching([pattern || '*'], seen, signal))]).sort();
  const named = shown ? found.map((path) => `${shown}/${path}`) : found;
  const ignored = await pathsMatching(atAnyDepth(ignore), named, signal);
  const paths = named.filter((path) => !ignored.has(path));
  return query.absolute ? paths.map((path) => resolve(from, path).replaceAll(sep, '/')) : paths;
}

/** ripgrep lists only files, so a folder without any has to be told apart from an ignored one. */
async function withEmptyFolders(start: string, known: ReadonlySet<string>): Promise<string[]> {
  const entriesOf = (folder: string) => readdir(join(start, folder), { withFileTypes: true }).catch(() => []);
  const emptyTree = async (folder: string): Promise<string[] | undefined> => {
    const tree = [folder];
    for (const entry of await entriesOf(folder)) {
      const below = entry.isDirectory() && (await emptyTree(posix.join(folder, entry.name)));
      if (!below) return undefined;
      tree.push(...below);
    }
    return tree;
  };
  const all = [...known];
  for (const folder of ['.', ...known]) {
    for (const entry of await entriesOf(folder)) {
      const path = posix.join(folder, entry.name);
      if (entry.isDirectory() && !known.has(path)) all.push(...((await emptyTree(path)) ?? []));
    }
  }
  return all;
}
