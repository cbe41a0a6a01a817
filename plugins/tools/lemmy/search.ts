import { flag, object, text } from 'toolpack-runtime/plugin';
import { glob } from '../shared/glob.js';
import { tool } from '../shared/pack.js';
import { output } from '../shared/results.js';
import { LONGEST_MATCH_LINE, search } from '../shared/search.js';

const MOST_MATCHES = 200;

export const globTool = tool({
  name: 'Glob',
  category: 'search',
  description: 'Find files by a glob pattern, sorted by name. Skips ignored files and symlinks.',
  effects: ['read'],
  parameters: object(
    { pattern: text('Such as src/**/*.{ts,tsx}', { minLength: 1 }) },
    { path: text('The folder that the pattern and the results start from. Default: the workspace') },
  ),
  async execute({ pattern, path }, context) {
    const { content, paths } = await glob(context, { pattern, cwd: path });
    return output(content, { pattern, files: paths, total_matches: paths.length });
  },
});

export const grepTool = tool({
  name: 'Grep',
  category: 'search',
  description: `Find up to ${MOST_MATCHES} lines that match a regular expression, as file:line: text, each cut at ${LONGEST_MATCH_LINE} characters. Skips ignored and binary files.`,
  effects: ['read'],
  parameters: object(
    { pattern: text("In ripgrep's syntax", { minLength: 1 }) },
    {
      path: text('A folder or a file. Default: the workspace'),
      include: text('Only files that match this glob, such as *.{ts,tsx}'),
      ignore_case: flag('Match either letter case'),
    },
  ),
  async execute({ ignore_case, ...query }, context) {
    const { content, matches } = await search(context, {
      ...query,
      regex: true,
      caseSensitive: !ignore_case,
      limit: MOST_MATCHES,
    });
    const files = new Set(matches.map(({ file }) => file));
    return output(content, { pattern: query.pattern, matches, files_with_matches: files.size });
  },
});
