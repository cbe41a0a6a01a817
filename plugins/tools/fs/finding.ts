import { lstat } from 'node:fs/promises';
import { flag, integer, list, object, options, text } from 'toolpack-runtime/plugin';
import { encodingParameter } from '../shared/encodings.js';
import { listFolder, marked, typeOf } from '../shared/folders.js';
import { glob } from '../shared/glob.js';
import { tool } from '../shared/pack.js';
import { existing, ifMissing, locate, locateFolder } from '../shared/places.js';
import { listing, output } from '../shared/results.js';
import { search } from '../shared/search.js';
import { treeOf } from './tree.js';

const folder = text('The folder', { default: '.' });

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
  parameters: options({
    path: folder,
    recursive: flag('Also list what its folders hold, except .git and node_modules', { default: false }),
  }),
  async execute({ path, recursive }, context) {
    const { workspace, signal } = context;
    const { real } = await locateFolder(workspace, path);
    const entries = await listFolder(real, recursive ? Number.POSITIVE_INFINITY : 1, signal);
    const lines = entries.map((entry) => marked(entry.path, entry.type));
    return listing(context, lines, 'List a smaller folder, or use fs_glob.') || `${path} is empty.`;
  },
});

export const tree = tool({
  name: 'fs.tree',
  description: 'Show a folder as an indented tree, without entering ignored folders.',
  effects: ['read'],
  parameters: options({ path: folder, depth: integer('How many levels to show', { minimum: 1, default: 3 }) }),
  async execute({ path, depth }, context) {
    const lines = await treeOf(context, (await locateFolder(context.workspace, path)).real, depth);
    return listing(context, [path, ...lines], 'Lower the depth, or show a smaller folder.');
  },
});

export const searchFiles = tool({
  name: 'fs.search',
  description: 'Search inside files for a text, and get the matching lines.',
  effects: ['read'],
  core: ['query', 'path', 'regex', 'include', 'context', 'files_only'],
  parameters: object(
    { query: text('The text to find', { minLength: 1 }) },
    {
      path: text('', { default: '.' }),
      recursive: flag('Search subfolders', { default: true }),
      max_results: integer('', { minimum: 1, maximum: 10_000, default: 50 }),
      regex: flag('', { default: false }),
      case_sensitive: flag('', { default: false }),
      include: text('A glob of file names'),
      context: integer('Lines around each match', { minimum: 0, maximum: 100 }),
      files_only: flag(''),
      encoding: encodingParameter,
    },
  ),
  async execute({ query: pattern, max_results: limit, case_sensitive: caseSensitive, ...rest }, context) {
    const { content, matches } = await search(context, {
      pattern,
      limit,
      caseSensitive,
      ...rest,
      filesOnly: rest.files_only,
    });
    return output(content, matches);
  },
});

export const globFiles = tool({
  name: 'fs.glob',
  description: 'List the files in a folder, or find files by name.',
  effects: ['read'],
  core: ['pattern'],
  parameters: object(
    { pattern: text('A folder, or a glob such as **/*.ts', { minLength: 1 }) },
    {
      cwd: text('Where the pattern and the results start'),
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
