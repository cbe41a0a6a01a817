import { basename, dirname, join, sep } from 'node:path';
import type { ToolContext } from 'toolpack-runtime/plugin';
import { existing, existingFile, locate, shownFrom } from './places.js';
import { listing } from './results.js';
import { anyDepthMatcher, narrowedTo, ripgrep } from './ripgrep.js';

export const LONGEST_MATCH_LINE = 400;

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
}

export interface Match {
  readonly file: string;
  readonly line: number;
  readonly text: string;
}

/** The matching lines, in order of file and line, and the same as a model reads them. */
export async function search(context: ToolContext, query: Query): Promise<{ matches: Match[]; content: string }> {
  const { workspace } = context;
  const { pattern, include, limit, encoding } = query;
  const place = await locate(workspace, query.path ?? '.');
  const isFolder = (await existing(place)).isDirectory();
  if (!isFolder) await existingFile(place);
  const cwd = isFolder ? place.real : dirname(place.real);
  const root = await workspace.resolve('.');
  const excludes = include?.startsWith('!') ?? false;
  const matchesInclude = include ? await anyDepthMatcher([include.slice(excludes ? 1 : 0)]) : () => true;
  const args = [
    ...['--line-number', '--with-filename', '--crlf', `--max-columns=${LONGEST_MATCH_LINE}`, '--max-columns-preview'],
    query.regex ? '--engine=auto' : '--fixed-strings',
    query.caseSensitive ? '--case-sensitive' : '--ignore-case',
    ...(query.recursive === false ? ['--max-depth=1'] : []),
    ...(encoding ? [`--encoding=${encoding}`] : []),
    ...(include?.includes('.') ? narrowedTo(include) : []),
    ...[`--regexp=${pattern}`, '--', isFolder ? '.' : `./${basename(place.real)}`],
  ];

  const found: Match[] = [];
  for await (const records of ripgrep(context, args, { cwd, separator: '\n' })) {
    for (const record of records) {
      const [, path, line, text = ''] = /^\.[\\/](.*?)\0(\d+):(.*?)\r?$/s.exec(record) ?? [];
      if (!path && !isFolder && found.length === 0)
        return { matches: [], content: `${place.name} is a binary file that matches.` };
      if (!path) continue;
      const file = shownFrom(root, join(cwd, path));
      // A glob may start from the folder that is searched, or from the workspace, as the results do.
      const fromRoot = /^[^*]+\/./.test(include ?? '') && matchesInclude(file);
      if ((fromRoot || matchesInclude(path.replaceAll(sep, '/'))) === excludes) continue;
      if (found.push({ file, line: Number(line), text }) > limit) break;
    }
    if (found.length > limit) break;
  }

  if (found.length === 0) return { matches: [], content: 'No matches. Ignored and binary files were not searched.' };
  const matches = found
    .slice(0, limit)
    .sort((a, b) => (a.file === b.file ? a.line - b.line : a.file < b.file ? -1 : 1));
  const advice = 'Narrow the pattern or the path.';
  const lines = matches.map(({ file, line, text }) => `${file}:${line}: ${text}`);
  if (found.length > limit) lines.push(`[Cut: there are more than ${limit} matches. ${advice}]`);
  return { matches, content: listing(context, lines, advice) };
}
