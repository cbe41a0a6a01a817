import { lstat } from 'node:fs/promises';
import { flag, integer, list, object, text } from 'toolpack-runtime/plugin';
import { encodingParameter } from '../shared/encodings.js';
import { listFolder, marked, typeOf } from '../shared/folders.js';
import { glob } from '../shared/glob.js';
import { tool } from '../shared/pack.js';
import { existing, ifMissing, locate, locateFolder } from '../shared/places.js';
import { listing, output } from '../shared/results.js';
import { LONGEST_MATCH_LINE, search } from '../shared/search.js';

export const exists = tool({
  name: 'fs.exists',
  description: 'Check whether a file or folder exists.',
  effects: ['read'],
  parameters: object({ path: text('The path') }),
  async execute({ path }, { workspace }) {
    const stats = await lstat(await workspace.resolve(path)).catch(ifMissing);
    return stats ? { exists: true, type: typeOf(stats) } : { exists: false };
  },
});

export const stat = tool({
  name: 'fs.stat',
  description: 'Get the type, size in bytes, permissions and times of a file or folder.',
  effects: ['read'],
  parameters: object({ path: text('The path') }),
  async execute({ path }, { workspace }) {
    const stats = await existing(await locate(workspace, path));
    return {
      type: typeOf(stats),
      size: stats.size,
      permissions: (stats.mode & 0o7777).toString(8),
      modified: stats.mtime.toISOString(),
      created: stats.birthtime.toISOString(),
    };
  },
});

export const listDir = tool({
  name: 'fs.list_dir',
  description: 'List a folder. Folders end in / and symlinks in @.',
  effects: ['read'],
  parameters: object(
    { path: text('The folder') },
    { recursive: flag('Also list what its folders hold, except .git and node_modules', { default: false }) },
  ),
  async execute({ path, recursive }, context) {
    const { workspace, signal } = context;
    const { real } = await locateFolder(workspace, path);
    const entries = await listFolder(real, recursive ? Number.POSITIVE_INFINITY : 1, signal);
    const lines = entries.map((entry) => marked(entry.path, entry.type));
    return listing(context, lines, 'List a smaller folder, or use fs.glob.') || `${path} is empty.`;
  },
});

export const tree = tool({
  name: 'fs.tree',
  description: 'Show a folder as an indented tree, without entering .git or node_modules.',
  effects: ['read'],
  parameters: object(
    { path: text('The folder') },
    { depth: integer('How many levels to show', { minimum: 1, default: 3 }) },
  ),
  async execute({ path, depth }, context) {
    const { workspace, signal } = context;
    const entries = await listFolder((await locateFolder(workspace, path)).real, depth, signal);
    const lines = entries.map(({ name, type, level }) => '  '.repeat(level + 1) + marked(name, type));
    return listing(context, [path, ...lines], 'Lower the depth, or show a smaller folder.');
  },
});

export const searchFiles = tool({
  name: 'fs.search',
  description: `Find the lines that hold some text, as file:line: text, each cut at ${LONGEST_MATCH_LINE} characters. Skips ignored and binary files.`,
  effects: ['read'],
  parameters: object(
    { path: text('A folder or a file'), query: text('What to find, within one line', { minLength: 1 }) },
    {
      recursive: flag('Search subfolders', { default: true }),
      max_results: integer('The most lines to return', { minimum: 1, maximum: 10_000, default: 50 }),
      regex: flag('Take the query as a regular expression', { default: false }),
      case_sensitive: flag('Tell upper case from lower', { default: false }),
      include: text('Only files that match this glob, such as *.ts'),
      encoding: encodingParameter,
    },
  ),
  async execute({ query: pattern, max_results: limit, case_sensitive: caseSensitive, ...rest }, context) {
    const { content, matches } = await search(context, { pattern, limit, caseSensitive, ...rest });
    return output(content, matches);
  },
});

export const globFiles = tool({
  name: 'fs.glob',
  description: 'Find paths by a glob pattern, sorted by name. Skips ignored files and symlinks.',
  effects: ['read'],
  parameters: object(
    { pattern: text('Such as src/**/*.{ts,tsx}', { minLength: 1 }) },
    {
      cwd: text('The folder that the pattern and the results start from. Default: the workspace'),
      ignore: list('Globs to leave out', text('')),
      onlyFiles: flag('Leave out folders', { default: true }),
      onlyDirectories: flag('Find folders instead', { default: false }),
      absolute: flag('Return absolute paths', { default: false }),
    },
  ),
  async execute({ onlyFiles, onlyDirectories, ...query }, context) {
    const kind = onlyDirectories ? 'folders' : onlyFiles ? 'files' : 'both';
    const { content, paths } = await glob(context, { ...query, kind });
    return output(content, paths);
  },
});
