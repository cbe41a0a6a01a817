import { basename, dirname, join, sep } from 'node:path';
import type { ToolContext } from 'toolpack-runtime/plugin';
import { glob } from './glob.js';
import { atAnyDepth, pathsMatching } from './matching.js';
import { existing, existingFile, locate, shownFrom } from './places.js';
import { counted, listing } from './results.js';
import { narrowedTo, ripgrep } from './ripgrep.js';

export const LONGEST_MATCH_LINE = 400;

/** Matches past the limit are counted, but not for ever. */
const MOST_COUNTED = 100_000;

export interface Query {
  readonly pattern: string;
  readonly path?: string;
  readonly regex: boolean;
  readonly caseSensitive: boolean;
  readonly limit: number;
  readonly recursive?: boolean;
  /** A glob that files must match. */
  readonly include?: string;
  readonly encoding?: string;
  /** Lines to show on either side of a match. */
  readonly context?: number;
  readonly filesOnly?: boolean;
}

export interface Match {
  readonly file: string;
  readonly line: number;
  readonly text: string;
}

/** The matching lines, in order of file and line, and the same as a model reads them. */
export async function search(context: ToolContext, query: Query): Promise<{ matches: Match[]; content: string }> {
  const { workspace } = context;
  const { pattern, include, limit, encoding, filesOnly } = query;
  const place = await locate(workspace, query.path ?? '.');
  const isFolder = (await existing(place)).isDirectory();
  if (!isFolder) await existingFile(place);
  const cwd = isFolder ? place.real : dirname(place.real);
  const root = await workspace.resolve('.');
  const excludes = include?.startsWith('!') ?? false;
  const globs = include ? atAnyDepth([include.slice(excludes ? 1 : 0)]) : [];
  const args = [
    ...['--line-number', '--with-filename', '--crlf', `--max-columns=${LONGEST_MATCH_LINE}`, '--max-columns-preview'],
    query.regex ? '--engine=auto' : '--fixed-strings',
    query.caseSensitive ? '--case-sensitive' : '--ignore-case',
    ...(query.recursive === false ? ['--max-depth=1'] : []),
    ...(query.context && !filesOnly ? [`--context=${query.context}`, '--no-context-separator'] : []),
    ...(encoding ? [`--encoding=${encoding}`] : []),
    ...(include?.includes('.') ? narrowedTo(include) : []),
    ...[`--regexp=${pattern}`, '--', isFolder ? '.' : `./${basename(place.real)}`],
  ];

  // A glob may start from the folder that is searched, or from the workspace, as the results do.
  const mayBeFromRoot = /^[^*]+\/./.test(include ?? '');
  /** Each path as results show it, unless `include` leaves it out. */
  const wantedAmong = async (paths: ReadonlySet<string>): Promise<Map<string, string>> => {
    const files = [...paths].map((path) => [path, shownFrom(root, join(cwd, path))] as const);
    if (!include) return new Map(files);
    const namesOf = ([path, file]: readonly [string, string]): string[] => [
      path.replaceAll(sep, '/'),
      ...(mayBeFromRoot ? [file] : []),
    ];
    const matching = await pathsMatching(globs, files.flatMap(namesOf), context.signal);
    return new Map(files.filter((file) => namesOf(file).some((name) => matching.has(name)) !== excludes));
  };

  const found: (Match & { readonly isContext: boolean })[] = [];
  const counts = new Map<string, number>();
  let total = 0;
  for await (const records of ripgrep(context, args, { cwd, separator: '\n' })) {
    const hits = records.map((record) => /^\.[\\/](.*?)\0(\d+)([:-])(.*?)\r?$/s.exec(record) ?? []);
    const wanted = await wantedAmong(new Set(hits.flatMap(([, path]) => path ?? [])));
    for (const [, path, line, mark, text = ''] of hits) {
      if (!path && !isFolder && total === 0)
        return { matches: [], content: `${place.name} is a binary file that matches.` };
      if (!path) continue;
      const file = wanted.get(path);
      if (!file) continue;
      const isContext = mark === '-';
      if (!isContext) {
        counts.set(file, (counts.get(file) ?? 0) + 1);
        total++;
      }
      const hasRoom = filesOnly ? counts.size <= limit && counts.get(file) === 1 : total <= limit;
      if (hasRoom) found.push({ file, line: Number(line), text, isContext });
    }
    if (total >= MOST_COUNTED) break;
  }
  if (total === 0)
    return {
      matches: [],
      content: `No matches. Ignored and binary files were not searched.${await hintFor(context, query)}`,
    };

  found.sort((a, b) => (a.file === b.file ? a.line - b.line : a.file < b.file ? -1 : 1));
  const lines = found.map(({ file, line, text, isContext }) =>
    filesOnly ? file : isContext ? `${file}-${line}- ${text}` : `${file}:${line}: ${text}`,
  );
  const totals = `${total >= MOST_COUNTED ? 'at least ' : ''}${counted(total, 'match', 'matches')} in ${counted(counts.size, 'file')}`;
  const advice = `In all, ${totals}. Narrow the pattern or the path.`;
  if ((filesOnly ? counts.size : total) > limit)
    lines.push(`[Cut: there are more than ${limit} ${filesOnly ? 'files' : 'matches'}. ${advice}]`);
  const matches = found.flatMap(({ isContext, ...match }) => (isContext ? [] : match));
  return { matches, content: listing(context, lines, advice) };
}

const MOST_NAMED = 30;

async function hintFor(context: ToolContext, { pattern, regex, path }: Query): Promise<string> {
  if (!regex && /\||\.[*+]|\\[bdsw.(]|^\^/.test(pattern))
    return ' The query was taken as plain text: for a pattern, pass regex.';
  // A search for a name is often meant to find the file that has it.
  const name = pattern.replace(/^[*./]+|[*/]+$/g, '').toLowerCase();
  if (!/^[\w./-]{2,}$/.test(name)) return '';
  const { paths } = await glob(context, { pattern: '**', cwd: path }).catch(() => ({ paths: [] }));
  const named = paths.filter((file) => file.toLowerCase().includes(name));
  if (named.length === 0) return '';
  const more = named.length > MOST_NAMED ? `\nand ${named.length - MOST_NAMED} more` : '';
  return `\nThese files have it in their path:\n${named.slice(0, MOST_NAMED).join('\n')}${more}`;
}
