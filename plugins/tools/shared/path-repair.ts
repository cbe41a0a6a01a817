import { lstat, readdir } from 'node:fs/promises';
import { dirname, join, parse, resolve, sep } from 'node:path';
import { unescape as percentDecode } from 'node:querystring';
import type { Run, ToolDefinition, Workspace } from 'toolpack-runtime/plugin';

const PATH_FIELDS = ['path', 'paths', 'file', 'file_path', 'notebook_path', 'cwd', 'dir', 'repo'];
/** Their path need not exist, so one that is missing is no sign of a slip. */
const CREATORS = /^(fs\.(write_file|create_dir|exists)|http\.download|Write)$/;

/** Leads a path that does not exist to the one file that it plainly means. */
export function pathRepairFor({ name, parameters, effects = [] }: ToolDefinition): ToolDefinition['repair'] {
  const fields = PATH_FIELDS.filter((field) => Object.hasOwn(parameters.properties ?? {}, field));
  if (fields.length === 0) return undefined;
  // Where names differ only in case, the other file may be one that must not change.
  const fold = effects.includes('write') ? foldLookAlikes : (text: string) => foldLookAlikes(text).toLowerCase();

  return async (args, run) => {
    const workspace = run.use('workspace');
    // With a `repo`, the other paths start from there.
    const base = resolve(workspace.root, typeof args.repo === 'string' ? args.repo : '.');
    const repaired = { ...args };
    for (const field of fields) {
      const repair = async (path: unknown): Promise<unknown> => {
        if (typeof path !== 'string') return path;
        const from = field === 'repo' ? workspace.root : base;
        const find = (given: string): Promise<string | undefined> => pathMeant(given, { from, fold, run, workspace });
        if (!CREATORS.test(name)) return (await find(path)) ?? path;
        const folder = await find(dirname(path));
        return folder === undefined || folder === dirname(path) ? path : join(folder, parse(path).base);
      };
      const value = args[field];
      if (value !== undefined)
        repaired[field] = await (Array.isArray(value) ? Promise.all(value.map(repair)) : repair(value));
    }
    return repaired;
  };
}

interface Lookup {
  readonly from: string;
  readonly fold: (name: string) => string;
  readonly run: Run;
  readonly workspace: Workspace;
}

/** Characters that look alike on a screen, and that a model or a keyboard turns into the plain ones. */
function foldLookAlikes(name: string): string {
  return name
    .normalize('NFC')
    .replace(/[\u200b\u200e\u200f\ufeff]/g, '')
    .replace(/\p{Zs}/gu, ' ')
    .replace(/[\u2018\u2019\u02bc]/g, "'")
    .replace(/[\u201c\u201d]/g, '"')
    .replace(/\p{Pd}/gu, '-');
}

async function pathMeant(path: string, lookup: Lookup): Promise<string | undefined> {
  if (await isThere(path, lookup)) return path;
  const found = new Set<string>();
  for (const spelling of spellingsOf(path, lookup.run.use('host').env.HOME)) {
    const match = await lookAlikeOf(spelling, lookup);
    if (match !== undefined) found.add(match);
  }
  return found.size === 1 ? [...found][0] : undefined;
}

/** What a path may stand for when it was copied from a chat, a shell, a browser or Windows. */
function spellingsOf(path: string, home: string | undefined): Set<string> {
  const bare = path.trim().replace(/^(["'`])(.*)\1$/s, '$2');
  const spellings = [
    ...[path, bare, bare.replace(/^@/, ''), bare.replace(/\\(\W)/g, '$1'), bare.replaceAll('\\', '/')],
    percentDecode(bare.replace(/^file:\/\/(localhost)?/i, '')),
    home ? bare.replace(/^~(?=\/)/, () => home) : bare,
  ];
  // A slip must never come to mean a whole folder above.
  return new Set(spellings.filter((spelling) => !/^[./]*$/.test(spelling)));
}

async function lookAlikeOf(path: string, lookup: Lookup): Promise<string | undefined> {
  if (await isThere(path, lookup)) return path;
  const { dir, base } = parse(path);
  const folder = dir === '' ? '' : dir === path ? undefined : await lookAlikeOf(dir, lookup);
  if (folder === undefined) return undefined;
  const names = await readdir(resolve(lookup.from, folder)).catch(() => []);
  const [match, ...rivals] = names.filter((name) => lookup.fold(name) === lookup.fold(base));
  return match === undefined || rivals.length > 0 ? undefined : join(folder, match).replaceAll(sep, '/');
}

/** False for whatever lies outside the workspace, so that nothing is learnt about it. */
function isThere(path: string, { from, workspace }: Lookup): Promise<boolean> {
  return workspace
    .resolve(resolve(from, path), { followLast: false })
    .catch(() => workspace.resolve(resolve(from, path)))
    .then(lstat)
    .then(Boolean, () => false);
}
